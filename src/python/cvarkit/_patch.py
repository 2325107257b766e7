"""Writes that undo themselves."""

from __future__ import annotations

import contextlib
import functools
import inspect
from collections.abc import Callable, Generator
from typing import Any, Generic, TypeVar, cast

from . import _native

G = TypeVar("G")
F = TypeVar("F", bound=Callable[..., Any])


class Patch(Generic[G]):
    """What `Group.patch` gives. Nothing is written until a block or a call begins."""

    def __init__(self, group: G, begin: Callable[[], _native.Guard]) -> None:
        self._group, self._begin = group, begin
        self._open: list[_native.Guard] = []

    def __enter__(self) -> G:
        self._open.append(self._begin())
        return self._group

    def __exit__(self, *_: object) -> None:
        self._open.pop().close()

    def __call__(self, function: F) -> F:
        if inspect.isclass(function) or inspect.isasyncgenfunction(function):
            raise TypeError("patch cannot decorate a class or an async generator; use `with` in it")

        def plain(*arguments: Any, **keywords: Any) -> Any:
            with contextlib.closing(self._begin()):
                return function(*arguments, **keywords)

        # The bodies of these two run only after the call has returned.
        async def coroutine(*arguments: Any, **keywords: Any) -> Any:
            with contextlib.closing(self._begin()):
                return await function(*arguments, **keywords)

        def generator(*arguments: Any, **keywords: Any) -> Generator[Any, Any, Any]:
            with contextlib.closing(self._begin()):
                return (yield from function(*arguments, **keywords))

        wrapper: Callable[..., Any] = plain
        if inspect.iscoroutinefunction(function):
            wrapper = coroutine
        elif inspect.isgeneratorfunction(function):
            wrapper = generator
        return cast("F", functools.wraps(function)(wrapper))
