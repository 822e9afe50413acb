"""Each chapter of the first release, as it is now and as it was. This one takes minutes.

It needs the git history. The two versions of a chapter run at the same time, on a core each, and
the times are the clock's seconds in their manifests.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.timing import Comparison

RELEASE = "5b82dec"


def compare() -> Iterator[Comparison]:
    times, baseline = {}, f"commit {RELEASE}"
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(2) as pool:
        old = Path(folder, "release")
        subprocess.run(["git", "clone", "-q", "--no-checkout", ".", old], check=True)
        subprocess.run(["git", "-C", old, "checkout", "-q", RELEASE], check=True)
        for name in sorted(path.stem for path in old.glob("notebooks/*/*.ipynb")):
            outs = Path(folder, "ours", name), Path(folder, "theirs", name)
            ours, theirs = times[name] = tuple(pool.map(_seconds, [Path.cwd(), old], outs))
            yield Comparison(f"`{name}`", baseline, ours, theirs, target=2)
    ours, theirs = map(sum, zip(*times.values(), strict=True))
    yield Comparison(f"the {len(times)} chapters together", baseline, ours, theirs, target=2)


def _seconds(source: Path, out: Path) -> float:
    command = [sys.executable, "-m", "rfcore", "run", out.name, "--jobs=1", f"--out={out}"]
    out.parent.mkdir(exist_ok=True)  # a kernel drops its working folder from the search path
    environment = os.environ | {"PYTHONPATH": str(source)}
    subprocess.run(command, cwd=out.parent, env=environment, check=True, capture_output=True)
    return json.loads((out / "manifest.json").read_bytes())["seconds"]
