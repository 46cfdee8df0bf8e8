"""When to retry a call, and when to stop the whole run rather than keep failing."""

import random
import re

from det_pipeline.config.versions import Sampling
from det_pipeline.errors import InputError, PipelineError
from det_pipeline.providers.address import base_url
from det_pipeline.providers.keys import key_variable
from det_pipeline.providers.reply import Failure, Kind
from det_pipeline.sampling.ledger import FINAL_KINDS, Ledger
from det_pipeline.sampling.request import RunRequest
from det_pipeline.suite.case import Case

FIRST_BACKOFF_S, LONGEST_BACKOFF_S = 0.25, 5.0
LONGEST_RETRY_AFTER_S = 120
# The loop's timers can fire a little early.
_TIMER_SLACK_S = 0.01
# For a server that never answered, or a case whose last call used up its retries.
FEW_RETRIES = 2
# A firewall can turn one prompt away, so these stop the run only when they strike several cases in a row.
_SUSPECT_KINDS, SUSPECT_CASES = (Kind.FORBIDDEN, Kind.UNKNOWN_MODEL, Kind.REDIRECT), 3
OUTAGE_CALLS = 20
_PORTABLE_NAMES = {"max_completion_tokens": "max_tokens", "max_output_tokens": "max_tokens", "stop_sequences": "stop"}

RESUME = "The calls made so far are kept: run the command again to continue."


def retry_wait_s(failure: Failure, retries_made: int) -> float:
    """Never under what the server asked for, and spread so that lanes do not return together."""
    if failure.retry_after_s:
        return failure.retry_after_s * random.uniform(1.0, 1.1) + _TIMER_SLACK_S
    return min(FIRST_BACKOFF_S * 2**retries_made, LONGEST_BACKOFF_S) * random.uniform(0.5, 1.0)


class Breaker:
    """Watches the outcomes of one run's calls."""

    def __init__(self, request: RunRequest, sampling: Sampling, ledger: Ledger) -> None:
        self._request, self._sampling, self._ledger = request, sampling, ledger
        self._has_reached_server = False
        self._failing_cases: set[str] = set()
        self._suspect_cases: set[str] = set()
        self._failed_in_a_row = 0

    def should_retry(self, case: Case, failure: Failure, retries_made: int) -> bool:
        self._has_reached_server |= failure.kind != Kind.UNREACHABLE
        is_hopeless = case.id in self._failing_cases or not self._has_reached_server
        allowed = min(self._sampling.max_retries, FEW_RETRIES) if is_hopeless else self._sampling.max_retries
        return failure.is_transient and retries_made < allowed and (failure.retry_after_s or 0) <= LONGEST_RETRY_AFTER_S

    def judge(self, case: Case, failure: Failure | None, failed_before: bool) -> PipelineError | None:
        """Take the last attempt of a call, and give the reason to stop if there is one."""
        if failure is None or failure.kind in FINAL_KINDS:
            self._has_reached_server, self._failed_in_a_row = True, 0
            self._failing_cases.discard(case.id)
            self._suspect_cases.clear()
            return None
        self._failing_cases.add(case.id)
        # Calls that failed before a resume do not count, or a run with some hopeless cases could never end.
        self._failed_in_a_row += not failed_before
        if self._is_suspect(failure, failed_before):
            self._suspect_cases.add(case.id)
        return self._reason_to_stop(case, failure)

    def _is_suspect(self, failure: Failure, failed_before: bool) -> bool:
        """Whether the failure may lie with the version's settings, and not with one case."""
        if self._ledger.final_calls:
            # A resume begins with the calls that failed, so the few that a firewall turns away come in a row.
            return failure.kind in _SUSPECT_KINDS and not failed_before
        # Replies that can never be read are still paid for.
        return failure.kind in _SUSPECT_KINDS or (failure.kind == Kind.BROKEN_REPLY and self._sampling.max_retries > 0)

    def _reason_to_stop(self, case: Case, failure: Failure) -> PipelineError | None:
        version = self._request.version
        said = f"Version '{self._request.name}' stopped. {failure.message}\n"
        is_confirmed = len(self._suspect_cases) >= min(SUSPECT_CASES, len(self._request.cases))
        match failure.kind:
            case Kind.PARAMETER:
                return InputError(said + self._parameter_fix(case, str(failure.parameter)))
            case Kind.AUTH | Kind.FORBIDDEN if failure.kind == Kind.AUTH or is_confirmed:
                variable = key_variable(version)
                fix = f"Check the key in {variable}" if variable else "No key was sent: name one with `api_key_env`"
                return InputError(f"{said}{fix}. {RESUME}")
            case Kind.UNKNOWN_MODEL if is_confirmed:
                return InputError(f"{said}Check `model: {version.model}` and `base_url: {base_url(version)}`.")
            case Kind.REDIRECT if is_confirmed:
                return InputError(f"{said}Redirects are not followed. If you trust that address, make it `base_url`.")
            case Kind.BROKEN_REPLY if is_confirmed and not self._ledger.final_calls:
                fix = "Check `base_url` and `provider`" + self._sampling.stream * ", or set `sampling: {stream: false}`"
                return PipelineError(f"{said}No reply of this run has been whole. {fix}. {RESUME}")
            case Kind.QUOTA:
                return PipelineError(f"{said}The account's quota or credit is spent: raise it. {RESUME}")
            case Kind.UNREACHABLE:
                is_tls = "certificate" in failure.message.lower()
                fix = "Name its authority in SSL_CERT_FILE" if is_tls else "Check `base_url`, and that the server is up"
                return PipelineError(f"{said}{base_url(version)} cannot be reached. {fix}. {RESUME}")
        if (failure.retry_after_s or 0) > LONGEST_RETRY_AFTER_S:
            return PipelineError(f"{said}The server asks for a wait of {failure.retry_after_s:,.0f} s. {RESUME}")
        if self._failed_in_a_row >= OUTAGE_CALLS:
            return PipelineError(f"{said}{OUTAGE_CALLS} calls in a row have failed. {RESUME}")
        return None

    def _parameter_fix(self, case: Case, sent_name: str) -> str:
        request, own = self._request, case.params or {}
        name = sent_name
        if sent_name not in request.version.params | own:
            name = re.sub("[A-Z]", lambda capital: f"_{capital[0].lower()}", sent_name)
            name = _PORTABLE_NAMES.get(name, name)
        if name == "stream":
            return "The server does not stream. In monitor.yaml, set:\n  sampling: {stream: false}"
        where = f"the case '{case.id}'" if name in own else f"versions.{request.name} in monitor.yaml"
        line = {
            "temperature": "temperature: null, top_p: null",
            "max_tokens": "max_completion_tokens: 1024" if sent_name == "max_tokens" else "max_tokens: null",
            "stream_options": "stream_options: false",
        }.get(name, f"{name}: null")
        fix = f"The server rejects `{sent_name}`. Give it another value, or add this to {where}:\n  params: {{{line}}}"
        return fix + (
            "\nThe run then measures the model at its own default temperature." if name == "temperature" else ""
        )
