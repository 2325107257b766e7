"""From an annotation to a row of a catalogue, and between its values and plain ones.

Nothing here judges a value. One of another type is passed on as it is, for the registry to refuse.
"""

from __future__ import annotations

import collections.abc
import datetime
import enum
import os
import pathlib
import types
import typing
from collections.abc import Callable
from typing import Any

from . import _native
from ._group import Size

PLAIN = {bool: "bool", int: "int", float: "float", str: "string", Size: "size"}
LEGAL = (
    "bool, int, float, str, Path, cvarkit.Size, timedelta, an Enum, a Literal, "
    "a list or tuple of str, int, float or cvarkit.Size, or one of these or None"
)


def unchanged(value: Any) -> Any:
    return value


class Codec:
    def __init__(
        self,
        row: dict[str, Any],
        decode: Callable[[Any], Any] = unchanged,
        encode: Callable[[Any], Any] = unchanged,
        is_list: bool = False,
    ) -> None:
        self.row, self.encode, self.is_list, self._decode = row, encode, is_list, decode
        self.is_plain = decode is unchanged

    def decode(self, plain: Any) -> Any:
        return None if plain is None else self._decode(plain)

    def stored(self, plain: Any) -> Any:
        """The value for an attribute, which all readers share and so none must change."""
        value = self.decode(plain)
        return tuple(value) if self.is_list and value is not None else value


def of_path(cls: type[pathlib.PurePath]) -> Codec:
    def encode(value: object) -> object:
        return os.fspath(value) if isinstance(value, os.PathLike) else value

    return Codec({"type": "path"}, cls, encode)


def of_duration() -> Codec:
    longest = datetime.timedelta.max

    def decode(seconds: float) -> datetime.timedelta:
        is_endless = seconds >= longest.total_seconds()
        return longest if is_endless else datetime.timedelta(seconds=seconds)

    def encode(value: object) -> object:
        if not isinstance(value, datetime.timedelta):
            return value
        return float("inf") if value == longest else value.total_seconds()

    row = {"type": "float", "unit": "seconds", "min": 0, "suffixes": _native.TIME_UNITS}
    return Codec(row, decode, encode)


def of_choices(labels: list[str], members: list[Any], row: dict[str, Any]) -> Codec:
    by_label = dict(zip(labels, members, strict=True))

    def encode(value: object) -> object:
        # By type too, since True equals 1, and members of two IntEnums may be equal.
        same = (
            label for label, one in by_label.items() if type(one) is type(value) and one == value
        )
        return next(same, value)

    return Codec({"type": "enum", "choices": labels, **row}, by_label.__getitem__, encode)


def of_enum(cls: type[enum.Enum]) -> Codec:
    members = list(cls)
    has_texts = all(isinstance(one.value, str) for one in members)
    labels = [one.value if has_texts else one.name.lower() for one in members]
    taken = {label.lower() for label in labels}
    names = ((name.lower(), labels[members.index(one)]) for name, one in cls.__members__.items())
    row: dict[str, Any] = {"synonyms": {name: label for name, label in names if name not in taken}}
    if all(type(one.value) is int and abs(one.value) < 2**31 for one in members):
        row["numbers"] = [one.value for one in members]
    return of_choices(labels, members, row)


def of_sequence(cls: type, item: type) -> Codec:
    read = int if item is Size else item

    def encode(value: object) -> object:
        if not isinstance(value, list | tuple):
            return value
        return [one if item is str else str(one) for one in value]

    row = {"type": "list"} if item is str else {"type": "list", "items": PLAIN[item]}
    return Codec(row, lambda texts: cls(map(read, texts)), encode, is_list=cls is list)


def codec_of(annotation: Any) -> Codec | None:
    """None if no variable can have this type."""
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin in (typing.Union, types.UnionType):
        others = [one for one in arguments if one is not types.NoneType]
        codec = codec_of(others[0]) if len(others) == 1 else None
        if codec:
            codec.row["nullable"] = True
        return codec
    if origin is typing.Literal:
        members = [one for one in arguments if one is not None]
        if not all(type(one) in (str, int, bool) for one in members):
            return None
        return of_choices(list(map(str, members)), members, {"nullable": None in arguments})
    if origin in (list, tuple, collections.abc.Sequence):
        shape = (...,) if origin is tuple else ()
        if not arguments or arguments[1:] != shape or arguments[0] not in (str, int, float, Size):
            return None
        return of_sequence(list if origin is list else tuple, arguments[0])
    if origin is not None or not isinstance(annotation, type):
        return None
    if annotation in PLAIN:
        return Codec({"type": PLAIN[annotation]})
    if annotation is datetime.timedelta:
        return of_duration()
    if issubclass(annotation, pathlib.PurePath):
        return of_path(annotation)
    if issubclass(annotation, enum.Enum) and not issubclass(annotation, enum.Flag):
        return of_enum(annotation)
    return None


def as_text(value: object) -> str:
    """A value of a variable whose type is not known yet."""
    if isinstance(value, enum.Enum):
        return value.value if isinstance(value.value, str) else value.name
    if isinstance(value, datetime.timedelta):
        return str(value.total_seconds())
    return ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
