"""Which of a file's columns are ours."""

from collections.abc import Iterable, Mapping

from det_pipeline.errors import InputError, suggestion
from det_pipeline.files.headers import name_key

LABELS = ("case_id", "model", "category", "expected")
TEXTS = ("output", "reasoning", "tool_calls", "ending", "finish_reason", "served_model", "fingerprint", "error_kind")
WHOLE_NUMBERS = ("repeat", "input_tokens", "output_tokens", "cached_tokens", "reasoning_tokens")
# Each with the column that it is stored in, and the factor that takes it there.
MEASURES = {
    "latency_ms": ("latency_ms", 1),
    "latency_s": ("latency_ms", 1000),
    "ttft_ms": ("ttft_ms", 1),
    "ttft_s": ("ttft_ms", 1000),
    "cost": ("cost", 1),
}
OURS = (*LABELS, "prompt", "error", "timestamp", *TEXTS, *WHOLE_NUMBERS, *MEASURES)

# So that rows of the warehouse's own `calls` table can be measured again.
_ALIASES = {"modelversion": "model", "startedat": "timestamp"}


class ColumnMap:
    def __init__(self, renames: Mapping[str, str]) -> None:
        """`renames` gives their name for ours; an empty one leaves ours unread."""
        for ours in renames:
            if ours not in OURS:
                raise InputError(f"--column: '{ours}' is not one of our columns. {suggestion(ours, OURS)}")
        self.renames = renames
        self._known: dict[tuple[str, ...], list[tuple[str, str]]] = {}
        self.found: set[str] = set()
        self.seen: dict[str, None] = {}

    def is_header(self, keys: set[str]) -> bool:
        return len(keys) > 1 and name_key(self.renames.get("case_id", "case_id")) in keys

    def pairs(self, names: Iterable[str], where: str) -> list[tuple[str, str]]:
        """Our name and theirs, for a record with these names."""
        names = tuple(names)
        if names not in self._known:
            self._known[names] = self._match(names, where)
            self.found.update(ours for ours, _ in self._known[names])
            self.seen.update(dict.fromkeys(names))
        return self._known[names]

    def _match(self, names: tuple[str, ...], where: str) -> list[tuple[str, str]]:
        by_key = {name_key(name): name for name in names}
        taken = {name_key(theirs) for theirs in self.renames.values()}
        matched = {ours: by_key[key] for key, ours in _ALIASES.items() if key in by_key and key not in taken}
        for ours in OURS:
            key = name_key(self.renames.get(ours, ours))
            if key and key in by_key and (ours in self.renames or key not in taken):
                if sum(name_key(name) == key for name in names) > 1:
                    raise InputError(f"{where}: '{by_key[key]}' is there twice, spelt in two ways. Keep one.")
                matched[ours] = by_key[key]
            elif ours in self.renames:
                matched.pop(ours, None)
        return list(matched.items())

    def check_renames(self, source: str) -> None:
        for ours, theirs in self.renames.items():
            if theirs and ours not in self.found:
                raise InputError(
                    f"--column {ours}={theirs}: {source} has no such column. {suggestion(theirs, self.seen)}"
                )

    def missing(self, ours: str, where: str, alternative: str = "") -> InputError:
        if ours in self.found:
            return InputError(f"{where}: `{ours}` is empty. Fill it in, or remove the row.")
        return InputError(
            f"{where}: there is no `{self.renames.get(ours) or ours}` column, only: {', '.join(self.seen)}. "
            f"Name yours with --column {ours}=NAME{alternative}."
        )
