"""Field types that persona files and settings share."""

from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

T = TypeVar("T")


class Section(BaseModel):
    """A mapping in a YAML file. The loader warns of unknown keys; here they are ignored."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, use_attribute_docstrings=True)


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str | int | dict) else value


OneOrMore = Annotated[tuple[T, ...], BeforeValidator(_as_list)]
Id = Annotated[str, Field(min_length=1)]


class Staff(Section):
    channel: Id | None = None
    """Where alerts, drafts and escalations go."""
    notify: OneOrMore[Id] = ()
    """The roles, groups or users to notify. Nobody else can ever be notified."""
