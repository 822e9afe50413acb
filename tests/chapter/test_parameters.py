import math

import numpy as np
import pytest
from hypothesis import given as hypothesis_given
from hypothesis import settings
from hypothesis import strategies as st

from rfcore.chapter.parameters import (
    check_limits,
    declared,
    resolve,
    resolve_in_notebook,
)
from rfcore.chapter.values import as_flag, as_source
from rfcore.errors import ParameterError
from rfcore.text import markdown_table

CELL = """
seed: Seed = 0  # the seed
m: Size = 10  # m, the samples
eta: Fraction = 0.5  # η
N: Width = math.inf  # N
widths: list[Size] | None = None  # the widths
split: bool = True  # a switch
rule: Literal["gd", "ngd"] = "gd"  # the rule
"""
LINES = declared(CELL)


@pytest.mark.parametrize(
    "name, given, value",
    [
        ("eta", "1e-3", 0.001),
        ("m", "9.1e3", 9100),
        ("m", 9100.0, 9100),
        ("m", "010", 10),
        ("m", np.int64(3), 3),
        ("seed", str(2**64 + 1), 2**64 + 1),
        ("N", "inf", math.inf),
        ("N", "1e3", 1000),
        ("widths", "[1, 2e1]", [1, 20]),
        ("widths", range(1, 3), [1, 2]),
        ("widths", "7", [7]),
        ("widths", "null", None),
        ("split", "False", False),
        ("rule", "ngd", "ngd"),
    ],
)
def test_values_mean_what_they_look_like(name, given, value):
    found = resolve(LINES, {name: given})[name]
    assert (found, type(found)) == (value, type(value))


@pytest.mark.parametrize(
    "name, given",
    [
        *[("m", bad) for bad in ("2.5", "0", "true", True, "inf", "1,000", "", "[1]", "1e30")],
        *[("eta", bad) for bad in ("nan", "1", "0,5", "-1e-3", None, {"a": 1})],
        *[("widths", bad) for bad in ("[]", "[1, 2", "[1, x]", "1,2", [[1]])],
        *[("N", bad) for bad in ("-inf", "2.5", "nan")],
        ("split", "2"),
        ("rule", "sgd"),
    ],
)
def test_bad_values_name_the_parameter(name, given):
    with pytest.raises(ParameterError, match=f"^{name} must be"):
        resolve(LINES, {name: given})


@pytest.mark.parametrize("typo, meant", [("widht", "widths"), ("M", "m"), ("n", "N")])
def test_an_unknown_name_suggests_the_nearest(typo, meant):
    with pytest.raises(ParameterError, match=f"did you mean '{meant}'"):
        resolve(LINES, {typo: 1})


def test_a_stray_assignment_in_the_cell_is_an_error():
    with pytest.raises(ParameterError, match="etaa = 0.1"):
        declared(CELL + "etaa = 0.1")


def test_a_rerun_forgets_what_papermill_injected_before():
    namespace = resolve(LINES, {}) | {"typo": 1}
    injected = "# Parameters\ntypo = 1"
    with pytest.raises(ParameterError, match="unknown parameter 'typo'"):
        resolve_in_notebook([CELL, injected], namespace)
    assert resolve_in_notebook([CELL, injected, CELL], namespace) == resolve(LINES, {})


def test_the_memory_limit_can_be_raised(monkeypatch):
    with pytest.raises(ParameterError, match="m would need about 8 GiB .* limit is 4 GiB"):
        check_limits("require_memory(8 * m, 'm')", {"m": 2**30})
    monkeypatch.setenv("RFCORE_MEMORY_GIB", "9")
    check_limits("require_memory(8 * m, 'm')", {"m": 2**30})


def test_bars_stay_inside_a_table_cell():
    row = markdown_table(["h"], [[r"$\|x\|<|y|$ | z"]]).splitlines()[-1]
    assert row == r"| $\Vert{}x\Vert{}<\vert{}y\vert{}$ \| z |"


TEXTS = ["2024", "007", "no", "1e3", "null", "inf", "data.info", "inf-norm", "a: b", "[x]", " a "]
TEXTS += ["", '"hello"', "-x", "a\N{MINUS SIGN}b", "#1", "a\nb"]
ANYTHING = declared("x = None")


@pytest.mark.parametrize("text", TEXTS)
def test_text_stays_as_typed(text):
    assert resolve(declared("x: str = 'a'"), {"x": text}) == {"x": text}
    assert resolve(declared(f"x: str | None = {text!r}"), {}) == {"x": text}


SCALARS = st.sampled_from([*TEXTS, '"007"']) | st.text() | st.booleans()
SCALARS |= st.integers() | st.floats(allow_nan=False, allow_infinity=False)


@settings(max_examples=300)
@hypothesis_given(SCALARS | st.none() | st.lists(SCALARS, min_size=1))
def test_a_value_survives_its_flag_and_its_source(value):
    assert resolve(ANYTHING, {"x": as_flag(value)}) == {"x": value}
    assert eval(as_source(value)) == value


def test_infinity_survives_its_flag_and_its_source():
    lines, value = declared("x: list[Width] = [1]"), [2, math.inf]
    assert resolve(lines, {"x": as_flag(value)})["x"] == eval(as_source(value)) == value


def test_a_plain_cell_takes_its_types_from_its_defaults():
    lines = declared("seed = 0\nd = 10\nnoise = 0\ntint = '#f00'  # hue\nks = (1, 2)\non = True")
    given = {"d": "2e1", "noise": "0.5", "tint": "007", "ks": "3", "on": "no"}
    found = resolve(lines, given)
    assert found == {"seed": 0, "d": 20, "noise": 0.5, "tint": "007", "ks": [3], "on": False}
    assert (type(found["d"]), lines["tint"].meaning) == (int, "hue")
    for name, bad in ("seed", "0.5"), ("d", "ten"), ("on", "2"):
        with pytest.raises(ParameterError, match=f"^{name} must be"):
            resolve(lines, {name: bad})


@pytest.mark.parametrize("header", ["", "# Parameters\n"])
def test_a_plain_cell_is_told_from_the_one_that_papermill_adds(header):
    cells = ["", f"{header}seed = 0\ntag = 'a'", "# Parameters\nseed = 1\ntag = 2024"]
    assert resolve_in_notebook(cells, {"seed": 1, "tag": 2024}) == {"seed": 1, "tag": "2024"}


@pytest.mark.parametrize("cell", [CELL, "seed = 0\nm = 10"])
def test_values_injected_above_an_untagged_cell_are_not_dropped(cell):
    with pytest.raises(ParameterError, match="the tag 'parameters'"):
        resolve_in_notebook(["", "# Parameters\nseed = 1", "import math", cell], {})


@pytest.mark.parametrize("name", ["seed", "m", "eta", "N", "widths"])
def test_enormous_values_are_refused_in_one_short_line(name):
    nested = "[" * 400 + "]" * 400
    for bad in 10**400, 10**5000, "1" + "0" * 400, "1e400", "10**400", nested, range(1, 10**30):
        with pytest.raises(ParameterError, match=f"^{name} must be .{{,250}}$"):
            resolve(LINES, {name: bad})


def test_an_overflow_in_the_limits_is_a_refusal():
    for source in "require_memory(m**9, 'm')", "require_memory(1.5 * m**9, 'm')":
        with pytest.raises(ParameterError):
            check_limits(source, {"m": 10**90})
