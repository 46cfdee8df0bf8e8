"""Everything that can be found wrong with a run before a call is paid for. `validate` loads this, so it stays light."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from det_pipeline.config.versions import Sampling, Version
from det_pipeline.errors import InputError, suggestion
from det_pipeline.providers.address import base_url, origin
from det_pipeline.providers.function_source import source_path
from det_pipeline.providers.keys import key_problems
from det_pipeline.providers.prompt import PLACEHOLDER, params_of, prompt_of
from det_pipeline.providers.protocols import request_body
from det_pipeline.providers.vendors import VENDORS
from det_pipeline.sampling.request import RunRequest, planned_calls

_GEMINI_NUMBER = re.compile(r"gemini-(\d+(?:\.\d+)?)-")


@contextmanager
def naming(subject: str) -> Iterator[None]:
    """Say which version or case an InputError is about."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{subject}: {error}") from None


def check_request(request: RunRequest, sampling: Sampling) -> list[str]:
    """Raise for whatever would fail before any call, and return warnings. A missing key is only a warning here."""
    version, subject = request.version, f"Version '{request.name}'"
    with naming(subject):
        _check_version(request, sampling)
    for case in request.cases:
        with naming(f"{subject}, case '{case.id}'"):
            if version.provider == "python":
                prompt_of(version, case)
            else:
                request_body(version, case, sampling.stream)
    warnings = [*key_problems(version), *setting_warnings(version)]
    planned = sum(planned_calls(request.cases, sampling).values())
    if sampling.max_calls and planned > sampling.max_calls:
        warnings.append(f"the run plans {planned:,} calls and will stop at `max_calls`, {sampling.max_calls:,}.")
    return [f"{subject}: {warning}" for warning in warnings]


def _check_version(request: RunRequest, sampling: Sampling) -> None:
    version = request.version
    if version.provider == "python":
        source_path(version, request.root)
    elif version.function:
        raise InputError("`function` is called only with `provider: python`. Add that line.")
    elif not version.model:
        raise InputError("no model is named. Add `model: NAME`.")
    else:
        base_url(version)
    if not request.cases:
        raise InputError("there is no case to sample. Add one to the suite.")
    if version.template is not None and not PLACEHOLDER.search(version.template):
        raise InputError("`template` would send the same text for every case. Put {{prompt}} in it.")
    if sampling.max_cost and (version.prices is None or version.provider == "python"):
        raise InputError(
            "`max_cost` needs token counts and `prices: {input: ..., output: ...}` per million tokens. "
            "Add the prices, or use `max_calls`."
        )
    if request.kind == "full":
        for case_id in sampling.latency_cases:
            if case_id not in request.snapshot.cases:
                nearest = suggestion(case_id, list(request.snapshot.cases)[:1000])[:200]
                raise InputError(f"`latency_cases` names '{case_id}', which is not in the suite. {nearest}")


def setting_warnings(version: Version) -> list[str]:
    """Settings that a provider accepts and then ignores."""
    params = params_of(version)
    if version.provider == "python" or "temperature" not in params:
        return []
    is_deepseek = origin(base_url(version)) == origin(str(VENDORS["deepseek"].base_url))
    if is_deepseek and params.get("thinking") != {"type": "disabled"}:
        return ["DeepSeek ignores temperature while it thinks. Set `params: {thinking: {type: disabled}}`."]
    number = _GEMINI_NUMBER.search(str(version.model))
    if number and float(number[1]) >= (3.5 if "flash-lite" in str(version.model) else 3.6):
        return ["this Gemini model ignores temperature and top_p, so its answers are not at temperature 0."]
    return []
