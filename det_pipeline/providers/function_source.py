"""Finding and importing the function of a `python` version."""

import sys
from collections.abc import Callable
from importlib import import_module, invalidate_caches
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from det_pipeline.config.versions import Version
from det_pipeline.errors import InputError

# Modules imported from a project's folder. They are forgotten before the next load, so that neither an edit nor
# a second checkout with the same module names is answered by old code.
_project_modules: set[str] = set()


def _names(version: Version) -> tuple[str, str]:
    module, _, name = (version.function or "").rpartition(":")
    module = module.removesuffix(".py").removeprefix("./").replace("/", ".")
    if not name.isidentifier() or not all(module.split(".")):
        raise InputError("a `python` version needs `function: FILE.py:NAME` or `MODULE:NAME`, within the project.")
    return module, name


def source_path(version: Version, root: Path) -> Path:
    """In the project's folder, else among the installed packages."""
    module, _ = _names(version)
    stem = root.joinpath(*module.split("."))
    for path in (stem / "__init__.py", stem.with_suffix(".py")):
        if path.is_file():
            return path
    try:
        spec = find_spec(module)
    except ImportError:
        spec = None
    if not (spec and spec.has_location and spec.origin) or module in _project_modules:
        raise InputError(f"`function` names '{module}', which is neither in {root} nor installed. Mend the name.")
    return Path(spec.origin)


def load_function(version: Version, root: Path) -> Callable[..., Any]:
    module, name = _names(version)
    while _project_modules:
        sys.modules.pop(_project_modules.pop(), None)
    folder = str(root.absolute())
    sys.path[:] = [folder, *(entry for entry in sys.path if entry != folder)]
    invalidate_caches()
    before = set(sys.modules)
    try:
        imported = import_module(module)
        function = getattr(imported, name)
    except (Exception, SystemExit) as error:
        raise InputError(f"`function: {version.function}` could not be loaded: {error!r}. Mend it.") from None
    finally:
        new = set(sys.modules) - before
        own = {top for top in new if "." not in top and PathFinder.find_spec(top, [folder])}
        _project_modules.update(name for name in new if name.partition(".")[0] in own)
    if not source_path(version, root).samefile(str(imported.__file__)):
        raise InputError(f"the module name '{module}' is taken by {imported.__file__}. Rename your file.")
    if not callable(function):
        raise InputError(f"`function: {version.function}` is not a function. Name one that takes the prompt.")
    return function
