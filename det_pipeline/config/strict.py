"""The base of everything that users write: unknown keys are errors, and errors say where and how to mend."""

from typing import Any, Self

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
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        if isinstance(given, dict):
            known = cls.known_keys()
            for key in given:
                if key not in known:
                    raise ValueError(f"unknown key '{key}'. {suggestion(str(key), known)}")
        return given

    @classmethod
    def checked(cls, given: Any, where: str) -> Self:
        """Validate, or raise an error that starts with `where`."""
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            raise InputError("\n".join(_explain(where, problem) for problem in error.errors()[:10])) from None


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
