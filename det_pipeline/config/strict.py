"""The base of everything that users write: unknown keys are errors, and errors say where and how to mend."""

from types import UnionType
from typing import Annotated, Any, Self, Union, get_args, get_origin

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from det_pipeline.errors import InputError, suggestion
from det_pipeline.escaping import one_line


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @classmethod
    def known_keys(cls) -> list[str]:
        return [field.alias or name for name, field in cls.model_fields.items()]

    @model_validator(mode="before")
    @classmethod
    def _refuse_misreadings(cls, given: Any) -> Any:
        if isinstance(given, dict):
            known = cls.known_keys()
            for key, value in given.items():
                if key not in known:
                    raise ValueError(f"unknown key '{key}'. {suggestion(str(key), known)}")
                # `latency_cv: off` would otherwise be a limit of 0.
                if isinstance(value, bool) and key in cls.model_fields and _is_number(cls.model_fields[key].annotation):
                    raise ValueError(f"`{key}` takes a number, not yes or no. To turn a limit off, write null.")
        return given

    @classmethod
    def checked(cls, given: Any, where: str) -> Self:
        """Validate, or raise an error that starts with `where`."""
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            raise InputError("\n".join(_explain(where, problem) for problem in error.errors()[:10])) from None


def _is_number(annotation: Any) -> bool:
    is_wrapper = get_origin(annotation) in (Annotated, Union, UnionType)
    return any(map(_is_number, get_args(annotation))) if is_wrapper else annotation in (int, float)


def _explain(where: str, problem: Any) -> str:
    key = ".".join(map(str, problem["loc"]))
    if problem["type"] == "value_error":
        reason = str(problem["ctx"]["error"])
    elif problem["type"] == "missing":
        reason = "this key is required. Add it."
    elif problem["type"] in ("model_type", "dict_type"):
        reason = f"expected keys with values, found {one_line(repr(problem['input']))}."
    else:
        reason = f"{problem['msg']}, found {one_line(repr(problem['input']))}."
    return f"{where}, {key}: {reason}" if key else f"{where}: {reason}"
