"""Recorded calls from the JSON that `promptfoo eval -o results.json` writes.

A provider with a prompt template is a version, and a test is a case. The case's input is the test's variables, not
the rendered prompt, so that two templates pair case by case.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from pydantic import AliasChoices, AliasPath, BaseModel, Field

from det_pipeline.hashing import content_hash
from det_pipeline.importing.other_tools import failure, parsed, reply, tool_call
from det_pipeline.metrics.canonical import json_value
from det_pipeline.suite.rules import as_text

_READABLE_LABEL = re.compile(r"[\w ./-]{1,40}")
_SIGNED_THINKING = re.compile(r"Thinking: (.*)\nSignature: \S*(?:\n\n|\Z)(.*)", re.DOTALL)
_CALL_LINE = re.compile(r'\n{0,2}^\{(?:"\w+":"[^"]*",)*"type":"(?:tool_use|function_call)",.*\}$', re.MULTILINE)


def _at(*path: str, default: Any = None) -> Any:
    return Field(default, validation_alias=AliasPath(*path))


class _Response(BaseModel):
    output: Any = None
    error: Any = None
    cached: bool | None = None
    cost: float | None = None
    finish_reason: str | None = _at("finishReason")
    is_refusal: bool | None = _at("isRefusal")
    latency_ms: float | None = _at("latencyMs")
    input_tokens: int | None = _at("tokenUsage", "prompt")
    output_tokens: int | None = _at("tokenUsage", "completion")
    cached_tokens: int | None = _at("tokenUsage", "completionDetails", "cacheReadInputTokens")
    reasoning_tokens: int | None = _at("tokenUsage", "completionDetails", "reasoning")


class _Result(BaseModel):
    provider: str = Field(validation_alias=AliasPath("provider", "id"))
    provider_label: str | None = _at("provider", "label")
    # promptfoo's table has a column for each provider and template.
    column: int = _at("promptIdx", default=0)
    template: str = Field(validation_alias=AliasChoices(AliasPath("prompt", "label"), "promptId"))
    rendered: str = _at("prompt", "raw", default="")
    description: str | None = _at("testCase", "description")
    category: Any = _at("testCase", "metadata", "category")
    assertions: list[dict[str, Any]] | None = _at("testCase", "assert")
    vars: dict[str, Any] = Field({}, validation_alias=AliasChoices(AliasPath("testCase", "vars"), "vars"))
    response: _Response | None = None
    error: str | None = None
    latency_ms: float | None = _at("latencyMs")

    @property
    def inputs(self) -> dict[str, Any]:
        """The test's own variables, without those that promptfoo adds as it runs."""
        added = ("_conversation", "sessionId")
        return {name: value for name, value in self.vars.items() if name not in added and not name.startswith("__")}

    @property
    def prompt(self) -> str:
        if len(inputs := self.inputs) == 1:
            return as_text(*inputs.values())
        return "\n".join(f"{name}: {as_text(inputs[name])}" for name in sorted(inputs)) or self.rendered

    @property
    def expected(self) -> str | None:
        values = [check.get("value") for check in self.assertions or () if check.get("type") == "equals"]
        texts = [as_text(value) for value in values if value is not None]
        # Templates and files are resolved only as the assertion runs.
        return next((text for text in texts if "{{" not in text and not text.startswith("file://")), None)


class _Log(BaseModel):
    results: list[_Result] = Field(validation_alias=AliasPath("results", "results"))
    timestamp: str | None = _at("results", "timestamp")


def is_promptfoo(document: Any) -> bool:
    summary = document.get("results") if isinstance(document, dict) else None
    return isinstance(summary, dict) and "results" in summary and ("evalId" in document or "stats" in summary)


def promptfoo_calls(document: Any) -> Iterator[dict[str, Any]]:
    log = parsed(_Log, document, "promptfoo")
    repeats: Counter[tuple[str, str]] = Counter()
    for result, version, case_id in zip(log.results, _versions(log.results), _case_ids(log.results), strict=True):
        yield {
            "case_id": case_id,
            "model": version,
            "repeat": repeats[version, case_id],
            "prompt": result.prompt,
            "category": None if result.category is None else as_text(result.category),
            "expected": result.expected,
            "timestamp": log.timestamp,
            **_outcome(result),
        }
        repeats[version, case_id] += 1


def _versions(results: list[_Result]) -> list[str]:
    """Two columns never share a name, or one provider at two temperatures would count as repeats."""
    # Without variables, each prompt is a question of its own and so a case.
    templates = [result.template if result.inputs else "" for result in results]
    suffixes = {template: _suffix(template) for template in set(templates) - {""}}
    if len(suffixes) < 2:
        suffixes = {}
    names = [(r.provider_label or r.provider) + suffixes.get(t, "") for r, t in zip(results, templates, strict=True)]
    columns = defaultdict(set)
    for name, result in zip(names, results, strict=True):
        columns[name, result.template].add(result.column)
    twins = [sorted(columns[name, result.template]) for name, result in zip(names, results, strict=True)]
    return [
        f"{name}-{alike.index(result.column) + 1}" if len(alike) > 1 else name
        for name, alike, result in zip(names, twins, results, strict=True)
    ]


def _suffix(label: str) -> str:
    """A template that was given no label has its whole text for one."""
    return f"@{label if _READABLE_LABEL.fullmatch(label) else content_hash(label)[:8]}"


def _case_ids(results: list[_Result]) -> list[str]:
    """The description, or else a hash of the input. Positions would shift when a test is added."""
    names = [result.description or f"test-{content_hash(result.prompt)[:8]}" for result in results]
    contents = [content_hash([result.prompt, result.expected, result.category])[:8] for result in results]
    uses = Counter(name for name, _ in set(zip(names, contents, strict=True)))
    return [name if uses[name] == 1 else f"{name}-{content}" for name, content in zip(names, contents, strict=True)]


def _outcome(result: _Result) -> dict[str, Any]:
    response = result.response or _Response()
    if response.cached:
        return failure("cached", "promptfoo answered from its cache. Run it with --no-cache.")
    # `error` also holds the reason for a failed assertion, which is a verdict on a call that succeeded.
    if response.error or (response.output is None and not response.finish_reason):
        return failure("error", as_text(response.error or result.error or "promptfoo recorded no output."))
    text, tool_calls = _text_and_tool_calls(response.output)
    if (parts := _reasoning_and_answer(text)) is None:
        message = "promptfoo ran the reasoning into the answer. Set `showThinking: false` in the provider's config."
        return failure("mixed_reasoning", message) | {"reasoning": text}
    return {
        **response.model_dump(include={"input_tokens", "output_tokens", "cached_tokens", "reasoning_tokens", "cost"}),
        "latency_ms": result.latency_ms if response.latency_ms is None else response.latency_ms,
        **reply(parts[1], parts[0], tool_calls, response.finish_reason, bool(response.is_refusal)),
    }


def _text_and_tool_calls(output: Any) -> tuple[str, list[dict[str, Any]]]:
    """An output is text, parsed JSON, a list of tool calls, or a message with both."""
    match output:
        case None:
            return "", []
        case str():
            # For Anthropic and the Responses API, each call is a line of JSON, whose id differs every time.
            tool_calls = [call for line in _CALL_LINE.findall(output) if (call := _tool_call(json_value(line)))]
            return (_CALL_LINE.sub("", output) if tool_calls else output), tool_calls
        case {"role": "assistant", "tool_calls": [_, *_] as blocks}:
            text = as_text(output.get("content") or "")
        case [_, *_] as blocks:
            text = ""
        case _:
            return as_text(output), []
    tool_calls = [call for block in blocks if (call := _tool_call(block))]
    return (text, tool_calls) if len(tool_calls) == len(blocks) else (as_text(output), [])


def _tool_call(block: Any) -> dict[str, Any] | None:
    match block:
        case (
            {"function": {"name": str(name), "arguments": arguments}}
            | {"functionCall": {"name": str(name), "args": arguments}}
            | {"type": "tool_use", "name": str(name), "input": arguments}
            | {"type": "function_call", "name": str(name), "arguments": arguments}
        ):
            return tool_call(name, arguments, block.get("id"))
    return None


def _reasoning_and_answer(text: str) -> tuple[str, str] | None:
    """promptfoo writes "Thinking: ", the reasoning, a blank line and the answer. None if there are more blank lines."""
    if not text.startswith("Thinking: "):
        return "", text
    if signed := _SIGNED_THINKING.fullmatch(text):
        return signed[1], signed[2]
    reasoning, _, answer = text.removeprefix("Thinking: ").partition("\n\n")
    return None if "\n\n" in answer.strip() else (reasoning, answer.lstrip("\n"))
