"""Print the speed table, or the rows of the modules named on the command line."""

import argparse
import importlib
import os
import pkgutil

import benchmarks

# Before BLAS loads: threads that still spin after untimed work would count as CPU time.
os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")

found = {module.name for module in pkgutil.iter_modules(benchmarks.__path__)}
names = sorted(found - {"__main__", "scaling", "timing"})
parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("modules", nargs="*", metavar="MODULE", help=", ".join(names))
modules = parser.parse_args().modules or names
if unknown := set(modules) - set(names):
    parser.error(f"no benchmark is called {unknown.pop()}; choose from {', '.join(names)}")

print("| Path | Baseline | Ours, ms | Baseline, ms | Ratio | Target |\n" + "| --- " * 6 + "|")
for name in modules:
    for row in importlib.import_module(f"benchmarks.{name}").compare():
        ratio = row.theirs / row.ours
        cells = [row.path, row.baseline, f"{row.ours * 1e3:.1f}", f"{row.theirs * 1e3:.1f}"]
        cells += [
            f"{ratio:.2f}" if ratio < 2 else f"{ratio:.1f}",
            f"{row.target:g}" + " (missed)" * (ratio < row.target),
        ]
        print(f"| {' | '.join(cells)} |", flush=True)
