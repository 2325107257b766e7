"""Passes the registry's traces to the logger `cvarkit`."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from logging import Logger

WARNING = 30


def logger() -> Logger:
    import logging

    return logging.getLogger("cvarkit")


def is_wanted(level: int) -> bool:
    # A program that has not imported `logging` has not asked for more than warnings.
    return (level >= WARNING or "logging" in sys.modules) and logger().isEnabledFor(level)


def inert(text: str) -> str:
    """The text on one line, with what a terminal would act on spelled out."""
    return "".join(one if one.isprintable() else repr(one)[1:-1] for one in text)


def log(level: int, pairs: list[tuple[str, str]]) -> None:
    fields = dict(pairs)
    message = fields.pop("message", "")
    if "problem" in fields:
        # The caller gets this as an exception too, so without a handler it would be said twice.
        if not logger().hasHandlers() and "is_passed_over" not in fields:
            return
        message += f": {fields['problem']}"
    elif fields.get("variable", "\0") not in message:
        message += ": " + " ".join(f"{name}={text!r}" for name, text in fields.items())
    logger().log(level, "%s", inert(message), extra={"cvar": fields})
