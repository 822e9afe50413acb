"""Read a parameters cell and validate values against it, in a notebook or on the command line."""

import ast
import contextlib
import difflib
import math
import re
import reprlib
import typing
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pydantic

from rfcore.chapter import kinds, limits, values
from rfcore.errors import ParameterError, require, require_known

_NAMESPACE = {**vars(kinds), **vars(limits), "math": math, "Optional": typing.Optional}
_INJECTED = "# Parameters\n"  # how papermill begins the cell that it adds
_BRIEF = reprlib.Repr()
_BRIEF.maxstring = _BRIEF.maxother = 80


@dataclass(frozen=True)
class Parameter:
    """One line of a parameters cell: ``name: annotation = default  # meaning``."""

    name: str
    annotation: str
    default: str
    meaning: str

    @property
    def kind(self) -> Any:
        return _evaluate(self.name, self.annotation)

    @property
    def default_value(self) -> Any:
        return values.verbatim(_evaluate(self.name, self.default))

    def validate(self, given: object) -> Any:
        """Return ``given`` in this parameter's type. A single value stands for a list of one."""
        limit = values.excess(given)
        require(not limit, f"{self.name} must be {limit}")
        kind = self.kind
        try:
            return values.convert(kind, given, empty=self.default == "[]")
        except (pydantic.PydanticUserError, TypeError):
            raise ParameterError(f"{self.name} cannot have the type {self.annotation}") from None
        except ValueError:
            problem = f"{self.name} must be {kinds.describe(kind)}, not {_BRIEF.repr(given)}"
            raise ParameterError(problem + _hint(given)) from None


def _hint(given: object) -> str:
    if not isinstance(given, str):
        return ""
    if re.fullmatch(r"[-+]?\d+", given) and len(given) > values.MAX_DIGITS:
        return f" (an integer may have {values.MAX_DIGITS} digits)"
    if given.count("[") >= values.MAX_DEPTH or given.count(",") >= values.MAX_ENTRIES - 1:
        return f" (the limits are {values.MAX_ENTRIES} entries, nested {values.MAX_DEPTH} deep)"
    if re.search(r"\d([, ^]|\*\*) ?\d", given):
        return " (write numbers like 1000, 1e3 or 0.5, and lists like [1, 2])"
    return ""


def _evaluate(name: str, source: str) -> Any:
    try:
        return eval(f"({source})", dict(_NAMESPACE))
    except Exception as error:  # the line may hold any expression
        raise ParameterError(
            f"the line of {name} may use only plain values, math and the types of "
            f"rfcore.chapter: {error}"
        ) from error


def declared(source: str) -> dict[str, Parameter]:
    """Return the parameters that the source of a parameters cell declares.

    >>> [line.annotation for line in declared("seed = 0\\nnoise = 0\\nd: Size = 3").values()]
    ['Seed', 'int | float', 'Size']
    """
    parameters: dict[str, Parameter] = {}
    annotated: list[str] = []
    for name, node, default in _assignments(source, "the parameters cell"):
        require(name not in parameters, f"the parameters cell sets {name} twice")
        if isinstance(node, ast.AnnAssign):
            annotation = str(ast.get_source_segment(source, node.annotation))
            annotated.append(name)
        else:
            for meant in difflib.get_close_matches(name, annotated, n=1, cutoff=0.8):
                raise ParameterError(
                    f"{ast.unparse(node)!r} in the parameters cell looks like a slip for {meant}; "
                    f"edit that line, or declare '{name}: type = value'"
                )
            annotation = kinds.infer(name, _evaluate(name, default))
        last_line = source.encode().splitlines()[(node.end_lineno or node.lineno) - 1]
        comment = last_line[node.end_col_offset :].decode().partition("#")[2]
        parameters[name] = Parameter(name, annotation, default, comment.strip())
    return parameters


def injected(source: str) -> dict[str, Any]:
    """Return the values in a cell that papermill has injected."""
    lines = _assignments(source, "the injected parameters cell")
    return {name: values.verbatim(_evaluate(name, value)) for name, _, value in lines}


def _assignments(source: str, cell: str) -> list[tuple[str, ast.stmt, str]]:
    """Return the name, the statement and the value's source for each line of a cell."""
    try:
        statements = ast.parse(source).body
    except (SyntaxError, ValueError, RecursionError) as error:
        raise ParameterError(f"{cell} is not valid Python: {error}") from error
    found: list[tuple[str, ast.stmt, str]] = []
    for node in statements:
        match node:
            case (
                ast.AnnAssign(target=ast.Name(name), value=ast.expr() as value)
                | ast.Assign(targets=[ast.Name(name)], value=value)
            ):
                found.append((name, node, str(ast.get_source_segment(source, value))))
            case _:
                raise ParameterError(
                    f"{ast.unparse(node)!r} in {cell} is not of the form "
                    "'name = value' or 'name: type = value'"
                )
    return found


def resolve(parameters: Mapping[str, Parameter], given: Mapping[str, object]) -> dict[str, Any]:
    """Return every parameter's validated value: the given one, or else its default."""
    for name in given:
        require_known("parameter", name, parameters)
    return {
        name: line.validate(given.get(name, line.default_value))
        for name, line in parameters.items()
    }


def check_limits(source: str, values: Mapping[str, object]) -> None:
    """Run the source of a ``limits`` cell on validated values, outside its notebook."""
    try:
        exec(source, {**_NAMESPACE, **values})
    except ParameterError:
        raise
    except (NameError, SyntaxError) as error:
        raise ParameterError(
            f"the limits cell may use only the parameters, math and require: {error}"
        ) from error
    except Exception as error:  # such as an overflow
        raise ParameterError(
            f"the limits cell fails on these parameters: {type(error).__name__}: {error}"
        ) from error


def resolve_in_notebook(inputs: list[str], namespace: dict[str, Any]) -> dict[str, Any]:
    """Validate the parameters of a running notebook, given the cells that it has run.

    papermill injects its cell after the one tagged ``parameters``, or at the top if none is.
    """
    start = parameters_cell(inputs)
    parameters = declared(inputs[start])
    earlier = [cell for cell in inputs[:start] if cell]
    if earlier and re.match(_INJECTED + r"\w+ = ", earlier[0]):
        require(
            any("Chapter(" in cell for cell in earlier),  # then this is a second run, by hand
            "papermill's values were overwritten; give the parameters cell the tag 'parameters'",
        )
    given = {name: values.verbatim(namespace.get(name)) for name in parameters}
    for cell in inputs[start + 1 :]:
        if cell.startswith(_INJECTED):
            for name in re.findall(r"^(\S+) = ", cell, re.MULTILINE):
                given[name] = _as_typed(name, values.verbatim(namespace.get(name)))
    return resolve(parameters, given)


def parameters_cell(inputs: list[str]) -> int:
    """Return the place of the latest cell that declares ``seed``, with a type if any does."""
    typed, plain = (
        [i for i, cell in enumerate(inputs) if re.search(f"^seed *{sign}", cell, re.MULTILINE)]
        for sign in ":="
    )
    own = [i for i in plain if not (inputs[i].startswith(_INJECTED) and i - 1 in plain)]
    require(bool(typed or own), "run the parameters cell first; it must declare seed")
    return (typed or own)[-1]


def _as_typed(name: str, value: Any) -> Any:
    """Return the text of papermill's ``-p NAME TEXT``, which turns 007 into 7 before we see it."""
    import psutil

    with contextlib.suppress(psutil.Error):
        for parent in psutil.Process().parents()[:2]:  # on Windows a launcher comes between
            words = parent.cmdline()
            if not any("papermill" in word for word in words[:3]):
                continue
            for flag, key, text in zip(words, words[1:], words[2:], strict=False):
                same = repr(values.interpret(text)) == repr(values.interpret(value))
                if flag in ("-p", "--parameters") and key == name and same:
                    return text
    return value
