"""`@frozen`: a dataclass that is never changed once made, and is cheap to define."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from functools import cache
from operator import attrgetter
from reprlib import recursive_repr
from typing import Any, TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def frozen(cls: type[T]) -> type[T]:
    """Like `@dataclass(frozen=True)`, but it is mypy that refuses an assignment.

    A frozen dataclass compiles six methods, and hundreds of them were a fifth of the time that a start takes. This
    compiles only `__init__`, and not before the class is used. A class that has subclasses stays a frozen dataclass.
    """

    def first_init(self: T, /, *args: Any, **keywords: Any) -> None:
        _define(cls)
        cls.__init__(self, *args, **keywords)

    shared = {"__eq__": _equals, "__hash__": _hash, "__repr__": _repr}
    for name, value in (shared | {"__init__": first_init, "__dataclass_fields__": _FIELDS_ON_FIRST_USE}).items():
        if vars(cls).get(name) is None:
            setattr(cls, name, value)
    return cls


def _define(cls: type) -> None:
    """On a twin, so that no other thread meets a class that is half defined."""
    annotations = inspect.get_annotations(cls)
    body = {name: value for name, value in vars(cls).items() if name in annotations or name == "__post_init__"}
    # Without a docstring, `dataclass` would spend as long again on making one.
    body |= {"__annotations__": annotations, "__module__": cls.__module__, "__doc__": cls.__name__}
    twin: type = dataclass(type(cls.__name__, (), body), eq=False, repr=False)
    for name in ("__dataclass_params__", "__match_args__", "__dataclass_fields__", "__init__"):
        setattr(cls, name, vars(twin)[name])


class _FieldsOnFirstUse:
    """Whatever inspects a dataclass, pydantic included, begins by reading `__dataclass_fields__`."""

    def __get__(self, instance: object, cls: type) -> Any:
        _define(cls)
        return vars(cls)["__dataclass_fields__"]


_FIELDS_ON_FIRST_USE = _FieldsOnFirstUse()


@cache
def _values_of(cls: type) -> Callable[[Any], object]:
    return attrgetter("__class__", *(each.name for each in fields(cls) if each.compare))


def _equals(self: Any, other: Any) -> Any:
    if other.__class__ is not self.__class__:
        return NotImplemented
    values = _values_of(other.__class__)
    return values(self) == values(other)


def _hash(self: Any) -> int:
    return hash(_values_of(self.__class__)(self))


@recursive_repr()
def _repr(self: Any) -> str:
    shown = ", ".join(f"{each.name}={getattr(self, each.name)!r}" for each in fields(self) if each.repr)
    return f"{type(self).__qualname__}({shown})"
