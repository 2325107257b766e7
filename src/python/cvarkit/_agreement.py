"""What `agree` gives when no difference is fatal."""

from __future__ import annotations

from ._logging import inert, logger

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ._errors import Problem


class Agreement:
    """The same on every rank. As text it is the whole report.

    `warnings` has the differences that raise nothing. `left_out` has what was not compared, with
    the keys of `cvar agree --json`.
    """

    __module__ = "cvarkit"

    def __init__(self, text: str, warnings: list[Problem], left_out: dict[str, Any]) -> None:
        self._text, self.warnings, self.left_out = text, warnings, left_out

    def _log(self) -> None:
        log = logger().warning if self.warnings else logger().info
        log("%s", "\n".join(map(inert, self._text.split("\n"))), extra={"cvar": {}})

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return f"<Agreement: {self._text}>"
