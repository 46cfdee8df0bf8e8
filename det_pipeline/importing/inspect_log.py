"""Recorded calls from Inspect's logs, in both of its formats.

The log's model is the version, a sample is a case, and an epoch is a repeat. The output is the sample's final one.
"""

import json
import sys
import zlib
from collections.abc import Iterable, Iterator
from itertools import takewhile
from pathlib import Path
from typing import Any

from pydantic import AliasPath, BaseModel, Field

from det_pipeline.errors import InputError
from det_pipeline.hashing import content_hash
from det_pipeline.importing.other_tools import failure, parsed, reply, tool_call
from det_pipeline.suite.rules import ROLES, as_text

if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile


class _Part(BaseModel, extra="allow"):
    type: str
    text: str = ""
    reasoning: str = ""
    redacted: bool | None = None
    refusal: bool | None = None


class _ToolCall(BaseModel):
    function: str
    arguments: Any = None
    id: str | None = None


class _Message(BaseModel):
    role: str = "assistant"
    content: str | list[_Part]
    tool_calls: list[_ToolCall] | None = None

    @property
    def parts(self) -> list[_Part]:
        return [_Part(type="text", text=self.content)] if isinstance(self.content, str) else self.content


class _Usage(BaseModel):
    input_tokens: int | None = None
    input_tokens_cache_read: int | None = None
    input_tokens_cache_write: int | None = None
    output_tokens: int | None = None
    reasoning_tokens: int | None = None
    total_cost: float | None = None


class _Output(BaseModel):
    model: str | None = None
    message: _Message | None = Field(None, validation_alias=AliasPath("choices", 0, "message"))
    stop_reason: str | None = Field(None, validation_alias=AliasPath("choices", 0, "stop_reason"))
    usage: _Usage | None = None
    time: float | None = None
    error: str | None = None


class _Event(BaseModel):
    event: str
    type: Any = None
    cache: str | None = None
    error: Any = None
    usage: _Usage | None = Field(None, validation_alias=AliasPath("output", "usage"))
    seconds: float | None = Field(None, validation_alias=AliasPath("output", "time"))


class _Sample(BaseModel):
    id: int | str
    epoch: int = Field(1, ge=1)
    input: str | list[_Message]
    choices: list[str] | None = None
    target: str | list[str] = ""
    category: Any = Field(None, validation_alias=AliasPath("metadata", "category"))
    output: _Output = _Output()
    events: list[_Event] = []
    error: str | None = Field(None, validation_alias=AliasPath("error", "message"))
    started_at: str | None = None


class _Log(BaseModel):
    status: str = "started"
    model: str = Field(validation_alias=AliasPath("eval", "model"))
    created: str | None = Field(None, validation_alias=AliasPath("eval", "created"))
    epochs: int | None = Field(None, validation_alias=AliasPath("eval", "config", "epochs"), le=100_000)
    sample_ids: list[int | str] | None = Field(None, validation_alias=AliasPath("eval", "dataset", "sample_ids"))
    scorers: list[dict[str, Any]] | None = Field(None, validation_alias=AliasPath("eval", "scorers"))
    samples: list[_Sample] | None = None


def is_inspect_log(document: Any) -> bool:
    return isinstance(document, dict) and isinstance(document.get("eval"), dict) and "task" in document["eval"]


def read_eval_archive(path: Path) -> dict[str, Any]:
    """A .eval file, as the document that Inspect's JSON format would hold."""
    try:
        with zipfile.ZipFile(path) as archive:
            # A sample that was run again is in the archive twice; reading by name gives the later one.
            names = sorted(set(archive.namelist()))
            # Only a run that ended has a header.
            header = json.loads(archive.read("header.json" if "header.json" in names else "_journal/start.json"))
            members = [name for name in names if name.startswith("samples/") and name.endswith(".json")]
            return {**header, "samples": [json.loads(archive.read(name)) for name in members]}
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}. Check the path.") from None
    except (
        zipfile.BadZipFile,
        ZstdError,
        zlib.error,
        EOFError,
        KeyError,
        RuntimeError,
        TypeError,
        ValueError,
    ) as error:
        raise InputError(f"{path} is not a whole Inspect log ({error}). Copy it again.") from None


def inspect_calls(document: Any) -> Iterator[dict[str, Any]]:
    log = parsed(_Log, document, "Inspect")
    if not log.samples:
        raise InputError("This Inspect log holds no samples. Run the task again, without --no-log-samples.")
    # A grading model's target is a rubric, which no output would equal.
    has_rubrics = bool(log.scorers) and all("model_graded" in str(scorer.get("name")) for scorer in log.scorers or ())
    cases = {}
    for sample in log.samples:
        targets = [sample.target] if isinstance(sample.target, str) else sample.target
        cases[sample.id] = {
            "prompt": _prompt(sample),
            "category": None if sample.category is None else as_text(sample.category),
            "expected": (targets[0] or None) if len(targets) == 1 and not has_rubrics else None,
        }
        key = {"case_id": str(sample.id), "model": log.model, "repeat": sample.epoch - 1}
        yield key | cases[sample.id] | {"timestamp": sample.started_at or log.created} | _outcome(sample)
    # Calls that a stopped run never made count against it, or what is left would pass for the whole.
    if log.status != "success":
        made = {(sample.id, sample.epoch) for sample in log.samples}
        for sample_id in log.sample_ids or ():
            for repeat in range(log.epochs or 1):
                if (sample_id, repeat + 1) not in made:
                    key = {"case_id": str(sample_id), "model": log.model, "repeat": repeat, "timestamp": log.created}
                    yield key | cases.get(sample_id, {}) | failure("not_run", "Inspect stopped before this sample.")


def _prompt(sample: _Sample) -> str | list[dict[str, str]]:
    if isinstance(sample.input, str):
        return "\n".join([sample.input, *(sample.choices or ())])
    messages = [{"role": message.role, "content": "\n".join(map(_spelt, message.parts))} for message in sample.input]
    if sample.choices:
        messages.append({"role": "user", "content": "\n".join(sample.choices)})
    roles = {message["role"] for message in messages}
    if "user" in roles and roles <= set(ROLES):
        return messages
    return "\n\n".join(f"{message['role']}: {message['content']}" for message in messages)


def _spelt(part: _Part) -> str:
    """An image or a sound stands as its hash, so that cases pair only when it is the same."""
    return part.text if part.type == "text" else f"[{part.type} {content_hash(part.model_dump())}]"


def _outcome(sample: _Sample) -> dict[str, Any]:
    # Scorers come last. Neither their model calls nor their errors belong to the model under test.
    solving = list(takewhile(lambda event: event.type not in ("scorers", "scorer"), sample.events))
    calls = [event for event in solving if event.event == "model"]
    if any(call.cache == "read" for call in calls):
        return failure("cached", "Inspect answered from its cache. Run the task without `cache`.")
    is_solved = len(solving) < len(sample.events) and not any(event.event == "error" for event in solving)
    output, message = sample.output, sample.output.message
    if message is None or (sample.error and not is_solved):
        cause = (calls and calls[-1].error) or sample.error or output.error or "Inspect recorded no output."
        return failure("error", as_text(cause))
    text = "\n".join(part.text for part in message.parts if part.type == "text")
    reasoning = "\n".join(part.reasoning for part in message.parts if part.type == "reasoning" and not part.redacted)
    tool_calls = [tool_call(call.function, call.arguments, call.id) for call in message.tool_calls or ()]
    said = reply(text, reasoning, tool_calls, output.stop_reason, any(part.refusal for part in message.parts))
    seconds = _total([call.seconds for call in calls if not call.error] or [output.time])
    usages = [usage for usage in [call.usage for call in calls] or [output.usage] if usage]
    return said | {
        "served_model": output.model,
        "latency_ms": None if seconds is None else seconds * 1000,
        # Inspect counts cached tokens apart from the other input.
        "input_tokens": _total(
            count for u in usages for count in (u.input_tokens, u.input_tokens_cache_read, u.input_tokens_cache_write)
        ),
        "cached_tokens": _total(usage.input_tokens_cache_read for usage in usages),
        "output_tokens": _total(usage.output_tokens for usage in usages),
        "reasoning_tokens": _total(usage.reasoning_tokens for usage in usages),
        "cost": _total(usage.total_cost for usage in usages),
    }


def _total(amounts: Iterable[float | None]) -> float | None:
    known = [amount for amount in amounts if amount is not None]
    return sum(known) if known else None
