"""What every section of a YAML file is built from."""

from typing import Annotated, Any, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, field_validator

Positive = Annotated[float, Field(gt=0)]
Share = Annotated[float, Field(ge=0, le=1)]
Count = Annotated[int, Field(ge=1)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]
Layer = Annotated[int, Field(ge=0)]


def doc(default: Any, text: str, **limits: Any) -> Any:
    return Field(default, description=text, **limits)


class Section(BaseModel):
    """A part of a YAML file: frozen, and intolerant of unknown keys."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        use_attribute_docstrings=True,
        allow_inf_nan=False,
        validate_default=True,
        coerce_numbers_to_str=True,
    )

    @field_validator("*", mode="before")
    @classmethod
    def _no_booleans(cls, value: Any, info: ValidationInfo) -> Any:
        # In a mapping given from Python, they would otherwise pass as 1 and 0.
        items = value if isinstance(value, list) else [value]
        annotation = cls.model_fields[str(info.field_name)].annotation
        is_a_switch = bool in (annotation, *get_args(annotation))
        if not is_a_switch and any(isinstance(item, bool) for item in items):
            raise ValueError("true/false is not a value for this key; put quotes around it if you meant the word")
        return value

    def __hash__(self) -> int:
        """Some keys hold a mapping, which has no hash of its own."""
        return hash(self.model_dump_json())


def require_distinct(section: Section, *names: str) -> None:
    for name in names:
        values = getattr(section, name)
        if len(set(values)) < len(values):
            raise ValueError(f"{name} lists a value twice")
