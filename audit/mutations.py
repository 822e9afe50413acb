"""Swap operators in the mathematics at random, one at a time, and see if the tests notice.

python -m audit.mutations SEED COUNT [--only NUMBER...]

cosmic-ray finds and makes the swaps, in a copy of the package. The chapters take no part.
"""

import argparse
import difflib
import random
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from cosmic_ray.ast import ast_nodes, get_ast
from cosmic_ray.mutating import mutate_code
from cosmic_ray.plugins import get_operator

from audit.retest import Suite
from rfcore.paths import BUNDLED

MATHEMATICS = "rfcore/features", "rfcore/twolayer", "rfcore/tabular", "rfcore/effective_ridge.py"
TESTS = (
    "tests/features",
    "tests/twolayer",
    "tests/tabular",
    "tests/test_effective_ridge.py",
    "tests/test_overflow.py",
)
ARITHMETIC = "Add_Sub", "Sub_Add", "Mul_Div", "Div_Mul", "Pow_Mul"
COMPARISONS = "Lt_Gt", "Gt_Lt", "LtE_Gt", "GtE_Lt", "Eq_NotEq", "NotEq_Eq"
SWAPS = [f"core/ReplaceBinaryOperator_{swap}" for swap in ARITHMETIC]
SWAPS += [f"core/ReplaceComparisonOperator_{swap}" for swap in COMPARISONS]
EXPRESSIONS = "arith_expr", "term", "power", "comparison"  # the * in a signature is no product


class Mutant(NamedTuple):
    file: Path
    line: int
    swap: str
    occurrence: int


def modules() -> list[Path]:
    """Return the files of the mathematics, relative to the top of the checkout."""
    places = [BUNDLED / place for place in MATHEMATICS]
    found = (file for place in places for file in (place, *place.rglob("*")))
    return sorted(file.relative_to(BUNDLED) for file in found if file.suffix == ".py")


def mutants() -> list[Mutant]:
    """Return every swap that could be made."""
    found = []
    for file in modules():
        nodes = list(ast_nodes(get_ast((BUNDLED / file).read_text(encoding="utf-8"))))
        for swap in SWAPS:
            positions = get_operator(swap)().mutation_positions
            places = [(node, start[0]) for node in nodes for start, _ in positions(node)]
            found += [
                Mutant(file, line, swap, occurrence)
                for occurrence, (node, line) in enumerate(places)
                if node.type in EXPRESSIONS or node.parent.type in EXPRESSIONS
            ]
    return found


def try_mutant(suite: Suite, mutant: Mutant) -> tuple[str, str]:
    """Return what the tests make of one swap, and the line before and after it."""
    path = suite.folder / mutant.file
    source = path.read_text(encoding="utf-8")
    mutated = mutate_code(source, get_operator(mutant.swap)(), mutant.occurrence)
    path.write_text(mutated, encoding="utf-8")
    outcome = suite.retest(path, mutant.line)
    path.write_text(source, encoding="utf-8")
    change = difflib.unified_diff(source.splitlines(), mutated.splitlines(), n=0, lineterm="")
    return outcome, "\n".join(list(change)[3:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seed", type=int)
    parser.add_argument("count", type=int)
    parser.add_argument("--only", nargs="+", type=int, help="try just these of the sample again")
    args = parser.parse_args()
    every = mutants()
    if not 1 <= args.count <= len(every):
        parser.error(f"count must be between 1 and {len(every)}")
    chosen = args.only or range(args.count)
    if not set(chosen) <= set(range(args.count)):
        parser.error(f"the sample is numbered from 0 to {args.count - 1}")
    sample = random.Random(args.seed).sample(every, args.count)

    tally: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        copy, leave = Path(folder).resolve(), shutil.ignore_patterns("__pycache__")
        for part in "rfcore", "tests", "audit", "benchmarks":
            shutil.copytree(BUNDLED / part, copy / part, ignore=leave)
        shutil.copy(BUNDLED / "pyproject.toml", copy)
        suite = Suite(copy, [*TESTS, *MATHEMATICS])  # the latter for their docstrings' examples
        if not suite.survey():
            sys.exit("The tests fail before anything is swapped.")
        for number in chosen:
            mutant = sample[number]
            outcome, change = try_mutant(suite, mutant)
            tally[outcome] += 1
            print(f"{number} {mutant.file}:{mutant.line} {outcome}", flush=True)
            if outcome != "failed":
                print(change, flush=True)
    print(
        f"{len(chosen) - tally['escaped']} of {len(chosen)} caught, {tally['stalled']} of them by "
        f"the time limit, from {len(every)} possible swaps"
    )


if __name__ == "__main__":
    main()
