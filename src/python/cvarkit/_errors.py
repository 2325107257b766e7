"""What is raised, and what it is made of."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from ._native import _Problem


class Origin:
    """Where a value came from. `kind` is default, file, env, cfg or runtime; the text says more."""

    __module__ = "cvarkit"

    def __init__(self, kind: str, text: str) -> None:
        self.kind, self._text = kind, text

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return f"<Origin: {self._text}>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Origin) and self._text == other._text

    def __hash__(self) -> int:
        return hash(self._text)


class Problem:
    """One thing that is wrong. As text it is the message, which never holds a secret's value."""

    __module__ = "cvarkit"

    def __init__(
        self,
        kind: str,
        message: str,
        variable: str | None = None,
        origin: Origin | None = None,
        suggestion: str | None = None,
    ) -> None:
        self.kind = kind
        self.message = message
        self.variable = variable
        self.origin = origin
        self.suggestion = suggestion

    def __str__(self) -> str:
        return self.message

    def __repr__(self) -> str:
        return f"<Problem: {self.message}>"


class Error(Exception):
    """Why an operation failed. It changed nothing."""

    __module__ = "cvarkit"

    def __init__(self, message: str, problems: Iterable[Problem] = ()) -> None:
        super().__init__(message)
        self.problems = list(problems)

    @property
    def kind(self) -> str | None:
        """That of the first problem, such as `illegal_value`."""
        return self.problems[0].kind if self.problems else None


def problem_of(parts: _Problem) -> Problem:
    kind, message, variable, origin, suggestion = parts
    return Problem(kind, message, variable, Origin(*origin) if origin else None, suggestion)


def error_of(message: str, problems: Iterable[_Problem]) -> Error:
    return Error(message, map(problem_of, problems))


def refusal(kind: str, message: str, variable: str | None = None) -> Error:
    return Error(message, [Problem(kind, message, variable)])
