"""The error for input that cannot be used, which notebooks and the command line share."""

import difflib
from collections.abc import Iterable

REFUSED = "refused: "  # opens the report on a run that such an error stopped


class ParameterError(ValueError):
    """Input that cannot be used. The message names the cause."""

    def _render_traceback_(self) -> list[str]:
        """Make IPython show the message alone."""
        return [f"ParameterError: {self}"]


def require(condition: bool, message: str) -> None:
    """Stop with ``message`` unless ``condition`` holds."""
    if not condition:
        raise ParameterError(message)


def require_known(noun: str, name: str, known: Iterable[str]) -> None:
    """Stop unless ``name`` is among ``known``, and suggest the nearest."""
    known = list(dict.fromkeys(known))
    if name not in known:
        nearest = [other for other in known if other.lower() == name.lower()]
        nearest += difflib.get_close_matches(name, known, n=1)
        advice = f"did you mean {nearest[0]!r}?" if nearest else f"choose from {', '.join(known)}"
        raise ParameterError(f"unknown {noun} {name!r}; {advice}")
