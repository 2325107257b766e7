"""Reads a group's class body into declarations."""

from __future__ import annotations

import inspect
import json
import math
import sys
import typing
from collections.abc import Callable
from typing import Any, NamedTuple

from . import _native
from ._errors import Error, refusal
from ._group import Group, Var
from ._types import LEGAL, Codec, codec_of


class Field(NamedTuple):
    var: Var
    codec: Codec


def unsound(cls: type, field: str, why: str) -> Error:
    return refusal("declaration", f"{cls.__name__}.{field}: {why}")


def resolved(cls: type, annotation: object, scope: dict[str, Any]) -> Any:
    """One at a time, so that an annotation which is none of ours may name anything."""
    holder = type("Holder", (), {"__annotations__": {"it": annotation}})
    module = getattr(sys.modules.get(cls.__module__), "__dict__", {})
    return typing.get_type_hints(holder, module, scope)["it"]


def fields_of(cls: type, inherited: dict[str, Field], scope: dict[str, Any]) -> dict[str, Field]:
    """Inherited fields keep their places, by which the base class's descriptors find them."""
    fields, body, annotations = dict(inherited), vars(cls), inspect.get_annotations(cls)
    nested = {name: value for name, value in body.items() if name not in annotations}
    for name in {**annotations, **body}:
        given = body.get(name)
        if not isinstance(given, Var):
            if name.startswith("_") or (name not in annotations and name not in inherited):
                continue
            if "ClassVar" in str(annotations.get(name)):
                continue
            if name not in body:
                raise unsound(cls, name, "it needs a default, as in `= cvarkit.var(8)`")
            given = Var(given, {}, None)
        if name.startswith("_") or hasattr(Group, name):
            why = f"choose another field name, and keep the variable's with name={name.upper()!r}"
            raise unsound(cls, name, why)
        if name in annotations:
            annotation = resolved(cls, annotations[name], {**scope, **nested})
            if not (codec := codec_of(annotation)):
                raise unsound(cls, name, f"a variable cannot be {annotation!r} (legal: {LEGAL})")
            fields[name] = Field(given, codec)
        elif name in inherited and not isinstance(body[name], Var):
            old, codec = inherited[name]
            fields[name] = Field(Var(given.default, old.keys, old.validate), codec)
        else:
            raise unsound(cls, name, "it needs a type, as in `threads: int = cvarkit.var(8)`")
    return fields


def judge_of(validate: Callable[[Any], object], codec: Codec) -> Callable[[Any], str | None]:
    def judge(plain: object) -> str | None:
        if plain is None:
            return None
        try:
            answer = validate(codec.decode(plain))
        except ValueError as error:
            return str(error) or "its validator raised ValueError"
        if answer is None or answer is True:
            return None
        if answer is False:
            return "its validator returned False"
        raise TypeError(f"a validator returns None or a bool, not {type(answer).__name__}")

    return judge


def for_json(value: Any) -> Any:
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def declaration_of(cls: type[Group], name: str, field: Field) -> _native.Declaration:
    var, codec = field
    row = {**codec.row, "namespace": cls._namespace, "category": cls._category, **var.keys}
    row["stem"] = row.pop("name", name).upper()
    row["name"] = f"{cls._namespace.upper()}_{row['stem']}"
    row["default"] = var.default
    if var.default is None and not row.get("nullable"):
        raise unsound(cls, name, "its default is None, so add `| None` to its type")
    for key in row.keys() & {"default", "min", "max"}:
        row[key] = for_json(codec.encode(row[key]))
    about = " ".join((cls.__doc__ or "").split())
    judge = judge_of(var.validate, codec) if var.validate else None
    try:
        return _native.Declaration(json.dumps(row), about, judge)
    except (TypeError, ValueError) as error:
        raise refusal("declaration", f"{row['name']}: {error}", row["name"]) from None
