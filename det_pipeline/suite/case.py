"""A case: one input, and what is expected of the answers to it."""

from functools import cached_property
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from det_pipeline.config.strict import Strict
from det_pipeline.hashing import content_hash
from det_pipeline.suite.normalise import normalise_label
from det_pipeline.suite.rules import as_text, checked_messages, checked_pattern, checked_schema, checked_tools

Text = Annotated[str, BeforeValidator(as_text)]
Label = Annotated[Text, AfterValidator(normalise_label)]
# A YAML block ends with a line break that is no part of the pattern.
Pattern = Annotated[Text, AfterValidator(lambda pattern: checked_pattern(pattern.rstrip("\r\n")))]
Word = Annotated[Text, Field(min_length=1)]

# Where a YAML scalar is text, whatever it looks like.
TEXT_PATHS = (
    *("id", "prompt", "category", "expected", "context", "pattern", "answer_pattern", "notes"),
    *("keywords", "keywords.*", "forbidden", "forbidden.*", "vars.*", "messages.*.content"),
)
INPUT_FIELDS = frozenset({"prompt", "messages", "vars", "params", "tools"})
# Recorded calls do not say which tools were offered, and calls to tools are judged by them: they are expectations.
RECORDED_FIELDS = INPUT_FIELDS - {"tools"}


class CaseSettings(Strict):
    """The optional keys of a case, which `case_defaults` can give to all."""

    category: Label | None = None
    smoke: bool = False
    critical: bool = False
    repeats: int | None = Field(None, ge=1, le=100_000)
    params: dict[str, Any] | None = None
    vars: dict[str, Text] | None = None
    # Each tool is {name, description, parameters}; OpenAI's and Anthropic's spellings are converted.
    tools: Annotated[list[dict[str, Any]], AfterValidator(checked_tools)] | None = None
    json_schema: Annotated[dict[str, Any], AfterValidator(checked_schema)] | None = Field(None, alias="schema")
    pattern: Pattern | None = None
    keywords: list[Word] | None = None
    forbidden: list[Word] | None = None
    expected: Label | None = None
    answer_pattern: Pattern | None = None
    context: Label | None = None
    expect: Literal["answer", "refuse", "abstain"] = "answer"
    kind: Literal["structured", "open"] | None = None
    normalize: bool = True

    def given(self) -> dict[str, Any]:
        """The keys that were set, spelt as in a suite."""
        return self.model_dump(by_alias=True, exclude_unset=True)


class Case(CaseSettings):
    id: Word
    # Both are absent only in a case made from recorded calls that name no prompt.
    prompt: Text | None = None
    messages: Annotated[list[dict[str, Any]], AfterValidator(checked_messages)] | None = None
    notes: Text | None = Field(None, exclude=True)

    @cached_property
    def input_hash(self) -> str | None:
        """Identifies what the case sends; None where that is unknown."""
        if self.prompt is None and self.messages is None:
            return None
        return content_hash(self.model_dump(include=set(INPUT_FIELDS), exclude_none=True))

    def pairs_with(self, other: "Case") -> bool:
        """Whether outputs of the two can be compared. An unknown input leaves only the id to go by."""
        hashes = (self.input_hash, other.input_hash)
        return self.id == other.id and (None in hashes or hashes[0] == hashes[1])

    @property
    def similarity_limit(self) -> float:
        """The similarity under which two outputs no longer say the same."""
        kind = self.kind or ("structured" if self.json_schema is not None or self.tools else None)
        return {"structured": 0.95, "open": 0.80, None: 0.85}[kind]

    def with_expectations(self, defaults: CaseSettings, is_recorded: bool) -> "Case":
        """Fill in what the case leaves unset, without touching its input."""
        missing = defaults.model_fields_set - self.model_fields_set - (RECORDED_FIELDS if is_recorded else INPUT_FIELDS)
        return self.model_copy(update={name: getattr(defaults, name) for name in missing}) if missing else self
