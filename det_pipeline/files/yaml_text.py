"""YAML that leaves text alone: `no`, `007` and `12:30` are not turned into False, 7 and 750."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from det_pipeline.errors import InputError
from det_pipeline.files.limits import MAX_DEPTH, MAX_VALUES, too_deep
from det_pipeline.files.text import open_text

_TAG = "tag:yaml.org,2002:"
_JSON_SCALARS = {
    "null": "~|null|Null|NULL|",
    "bool": "true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?(0|[1-9][0-9]*)",
    "float": r"[-+]?((0|[1-9][0-9]*)(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?",
    "merge": "<<",
}


class _Loader(yaml.CSafeLoader):
    yaml_implicit_resolvers: dict[Any, Any] = {  # noqa: RUF012
        None: [(_TAG + tag, re.compile(f"(?:{pattern})\\Z")) for tag, pattern in _JSON_SCALARS.items()]
    }


def read_yaml(
    path: Path, text_paths: Sequence[str] = (), encoding: str = "utf-8", fix: str = "Save it as UTF-8."
) -> Any:
    """Read one document. Scalars at `text_paths` (dotted; `*` is any key or item) stay as they were typed."""
    with open_text(path, encoding, fix=fix) as file:
        source = file.read()
    try:
        _check_events(source, path)
        loader = _Loader(source)
        root = loader.get_single_node()
        if root is None:
            return None
        _keep_text(root, [tuple(text_path.split(".")) for text_path in text_paths], path)
        return loader.construct_document(root)
    except yaml.MarkedYAMLError as error:
        if "nesting depth" in str(error.problem):
            raise too_deep(str(path)) from None
        number = error.problem_mark.line if error.problem_mark else 0
        # Its repr shows a tab or a no-break space for what it is.
        typed = "".join(source.split("\n")[number : number + 1])[:80]
        raise InputError(
            f"{path}, line {number + 1}: not valid YAML at {typed!r}: {error.problem}. Use plain spaces, never tabs, "
            "and put quotes around text that holds ': ' or starts with a bracket or other sign."
        ) from None
    except yaml.YAMLError as error:
        raise InputError(f"{path}: not valid YAML: {error}. Remove that character.") from None


def _check_events(source: str, path: Path) -> None:
    """Refuse tags and great sizes. Events need no recursion; an alias counts at the size that it expands to."""
    values = 0
    open_collections: list[tuple[str | None, int]] = []
    sizes: dict[str | None, int] = {}
    for event in yaml.parse(source, _Loader):
        if (tag := getattr(event, "tag", None)) not in (None, _TAG + "str") and event.start_mark:
            raise InputError(
                f"{path}, line {event.start_mark.line + 1}: YAML takes {tag.replace(_TAG, '!!')!r} for a tag, not "
                "for text. Put quotes around text that starts with '!', or remove the tag."
            )
        values += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if isinstance(event, yaml.CollectionStartEvent):
            open_collections.append((event.anchor, values))
            sizes[event.anchor] = MAX_VALUES  # An alias to a collection that is still open never ends.
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = open_collections.pop()
            sizes[anchor] = values - start
        if len(open_collections) > MAX_DEPTH:
            raise too_deep(str(path))
        if values > MAX_VALUES:
            raise InputError(f"{path} expands to more than {MAX_VALUES:,} values. Use fewer aliases, or use JSONL.")


def _keep_text(node: yaml.Node, paths: list[tuple[str, ...]], file: Path, name: str = "") -> None:
    def below(key: str) -> list[tuple[str, ...]]:
        return [path[1:] for path in paths if path and path[0] in ("*", key.lower())]

    if isinstance(node, yaml.ScalarNode):
        if () in paths and (node.tag != _TAG + "null" or _null_is_text(node, name, file)):
            node.tag = _TAG + "str"
    elif isinstance(node, yaml.SequenceNode):
        for item in node.value:
            _keep_text(item, below("*"), file)
    else:
        seen = set()
        for key, value in node.value:
            if key.tag == _TAG + "merge":
                _keep_text(value, paths, file)
                continue
            where = f"{file}, line {key.start_mark.line + 1}"
            if not isinstance(key, yaml.ScalarNode):
                raise InputError(f"{where}: text that starts with a brace needs quotes around it.")
            if key.value in seen:
                raise InputError(f"{where}: the key '{key.value}' is given twice. Keep one.")
            seen.add(key.value)
            key.tag = _TAG + "str"
            _keep_text(value, below(key.value), file, key.value.lower())


def _null_is_text(node: yaml.ScalarNode, key: str, file: Path) -> bool:
    if node.value.lower() != "null":
        return False
    if key == "expected":
        raise InputError(
            f"{file}, line {node.start_mark.line + 1}: `expected: null` could be the text or no value. "
            'Write "null" in quotes for the text, or leave the key out.'
        )
    # An id, a prompt or a list item cannot be absent, so there the word can only be text.
    return key in ("id", "prompt", "")
