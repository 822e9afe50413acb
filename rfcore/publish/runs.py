"""Make run folders: decide what is cached, and run the rest side by side."""

import functools
import json
import math
import platform
import shutil
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from importlib import metadata
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

from rfcore.chapter.reports import tally
from rfcore.errors import REFUSED
from rfcore.paths import PACKAGE, STYLESHEET
from rfcore.publish import folders, inputs, verdicts
from rfcore.publish.settings import FORMAT
from rfcore.publish.sources import Notebook

QUIET = 15  # seconds between lines of progress, where there is no terminal for a bar
LIBRARIES = (
    *("numpy", "scipy", "pandas", "cvxpy", "clarabel", "scs", "scikit-learn", "joblib"),
    *("matplotlib", "seaborn", "pydantic", "papermill", "ipykernel"),
)


@dataclass(frozen=True)
class Options:
    """How to run. Only ``style`` and ``page`` can change what a run writes."""

    jobs: int = 1
    scheduler: str | None = None
    style: Path | None = None
    force: bool = False
    page: bool = False


@dataclass(frozen=True)
class Run:
    """A notebook, all its parameters, and the folder for its output."""

    label: str
    notebook: Notebook
    values: dict[str, Any]
    folder: Path
    key: str

    @property
    def owner(self) -> str:
        return f"a run of {self.notebook.name}"

    @property
    def page(self) -> Path:
        return self.folder / f"{self.notebook.name}.html"


@dataclass(frozen=True)
class Result:
    """Where a run's files are, and what went wrong if it failed."""

    folder: Path
    problem: str | None = None


def status(results: Sequence[Result]) -> int:
    """Return the exit status: 2 if the only faults were refusals of bad input, 1 for others."""
    problems = [result.problem for result in results if result.problem]
    if not problems:
        return 0
    return 2 if all(problem.startswith(REFUSED) for problem in problems) else 1


def cache_key(notebook: Notebook, values: dict[str, Any], options: Options) -> str:
    """Return a hash of all that is known, before a run, to decide its output."""
    about = FORMAT, notebook.name, notebook.text, str(notebook.beside), values, options.style
    page = [*sorted(PACKAGE.glob("publish/*.*")), STYLESHEET] if options.page else []
    return folders.digest(*about, *page, source_hash(), versions())


@functools.cache
def source_hash() -> str:
    """Return a hash of the source that chapters use, which is all but the command line."""
    files = sorted(path.relative_to(PACKAGE) for path in PACKAGE.rglob("*.*"))
    code = [file for file in files if file.suffix in (".py", ".pyi", ".js")]
    used = [file for file in code if file.parts[0] not in ("publish", "_source")]
    return folders.digest(*(part for f in used for part in (f.as_posix(), PACKAGE / f)))


@functools.cache
def versions() -> dict[str, str]:
    """Return the versions of Python and of the libraries that compute or draw."""
    libraries = {name: metadata.version(name) for name in ("rfcore", *LIBRARIES)}
    return {"python": platform.python_version(), **libraries}


def read(folder: Path, name: str) -> Any:
    """Return ``manifest``, ``checks`` or ``findings`` from a run folder."""
    return json.loads((folder / f"{name}.json").read_bytes())


def run_all(runs: Sequence[Run], options: Options) -> list[Result]:
    """Bring every run folder up to date. One run's failure does not stop the others."""
    cached: list[Run] = []
    stale: list[Run] = []
    for run in runs:
        reusable = not options.force and folders.is_current(run.folder, run.key)
        (cached if reusable else stale).append(run)
    for run in stale:
        written = [run.notebook.path.name, "manifest.json", "checks.json", "findings.json"]
        written += [run.page.name] * options.page
        folders.require_free(run.folder, run.owner, written)
    results = {run.label: Result(run.folder) for run in runs}
    for run in cached:
        print(f"{run.label}: {tally(read(run.folder, 'checks'))} (cached)")
    if stale:
        results |= _run_side_by_side(stale, options)
    for label, result in results.items():
        if result.problem:
            print(f"{label}: {result.problem}\n  see {result.folder}", file=sys.stderr)
    return list(results.values())


def _run_side_by_side(runs: Sequence[Run], options: Options) -> dict[str, Result]:
    from rfcore.publish import kernel  # slow to import, and not needed when all is cached

    console = Console(markup=False, highlight=False, soft_wrap=True)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    progress = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    overall = progress.add_task("all", total=len(runs), visible=len(runs) > 1)

    def work(run: Run) -> Result:
        cells, reported = len(json.loads(run.notebook.text)["cells"]), time.monotonic()
        task = progress.add_task(run.label, total=cells)

        def on_cell(index: int) -> None:
            nonlocal reported
            if len(runs) == 1 and progress.disable and time.monotonic() > reported + QUIET:
                print(f"{run.label}: {index} of {cells} cells done", file=sys.stderr, flush=True)
                reported = time.monotonic()
            if folders.stopping.is_set():
                kernel.kill_all()
            progress.update(task, completed=index)

        result = _run(run, options, max(1, options.jobs // len(runs)), on_cell)
        progress.remove_task(task)
        progress.advance(overall)
        if not result.problem:
            checks, seconds = read(run.folder, "checks"), read(run.folder, "manifest")["seconds"]
            print(f"{run.label}: {tally(checks)} ({seconds:.0f} s)", flush=True)
        return result

    with progress, ThreadPoolExecutor(options.jobs) as pool:
        try:
            futures = {pool.submit(work, run): run.label for run in runs}
            waiting = set(futures)
            while waiting:  # on Windows, Ctrl-C cannot interrupt a wait that has no timeout
                done, waiting = wait(waiting, timeout=0.5, return_when=FIRST_EXCEPTION)
                for future in done:
                    future.result()
            return {label: future.result() for future, label in futures.items()}
        except BaseException:
            folders.stopping.set()
            pool.shutdown(wait=False, cancel_futures=True)
            kernel.kill_all()
            raise


def _run(run: Run, options: Options, jobs: int, on_cell: Callable[[int], None]) -> Result:
    with folders.claim(run.folder) as scratch:
        if not options.force and folders.is_current(run.folder, run.key):
            return Result(run.folder)  # another process made it while we waited
        new, start = scratch / "new", time.monotonic()
        new.mkdir()
        style = options.style and Path(shutil.copyfile(options.style, scratch / "style"))
        problem, used = _execute(run, replace(options, jobs=jobs, style=style), new, on_cell)
        if folders.stopping.is_set():
            raise KeyboardInterrupt
        if not problem and not (new / "checks.json").exists():
            problem = "the notebook ended without calling chapter.finish()"
        verdicts.add_to_findings(run.notebook.verdicts, new / "findings.json")
        manifest = _manifest(run, options, time.monotonic() - start, problem)
        manifest["blas"] = read(new, "findings")["blas"] if (new / "findings.json").exists() else []
        manifest["style_text"] = style and style.read_bytes().decode()
        (new / "manifest.json").write_text(json.dumps(manifest, indent=1), encoding="utf-8")
        if problem:
            folders.install(new, run.folder / "failed", "a failed run")
            return Result(run.folder / "failed", problem)
        if options.page:
            from rfcore.publish import standalone

            standalone.write(replace(run, folder=new), options.style)
        folders.install(new, run.folder, run.owner, run.key, used)
        for reason in (name for kind, name, _ in used if kind == "unseen"):
            print(f"{run.label}: will run again next time, since it {reason}", flush=True)
        folders.discard(run.folder / "failed", "a failed run", new)
        return Result(run.folder)


def _execute(
    run: Run, options: Options, new: Path, on_cell: Callable[[int], None]
) -> tuple[str | None, inputs.Inputs]:
    from rfcore.publish import kernel

    new = new.resolve()
    notebook, beside = new / run.notebook.path.name, run.notebook.beside
    notebook.write_text(run.notebook.runnable, encoding="utf-8")
    environment = {
        "RFCORE_OUT": str(new),
        "RFCORE_JOBS": str(options.jobs),
        "RFCORE_SCHEDULER": options.scheduler or "",
        "RFCORE_STYLE": str(options.style.resolve()) if options.style else "",
        "RFCORE_BESIDE": str(beside or ""),
    }
    problem, used = kernel.execute(
        notebook, run.values, environment, on_cell, scratch=new.parent, beside=beside
    )
    if options.style and cache_key(run.notebook, run.values, options) != run.key:
        used = inputs.unseen("used a style file that had changed since the start")
    if options.scheduler and beside:
        used = inputs.unseen("may read files on the cluster")
    return problem, used


def _manifest(run: Run, options: Options, seconds: float, problem: str | None) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "chapter": run.notebook.name,
        "parameters": {name: _plain(value) for name, value in run.values.items()},
        "seed": run.values.get("seed"),
        "style": options.style and options.style.name,
        "notebook_hash": folders.digest(run.notebook.text),
        "source_hash": source_hash(),
        "versions": versions(),
        "seconds": round(seconds, 2),
        "problem": problem,
    }


def _plain(value: Any) -> Any:
    """JSON has no infinity."""
    if isinstance(value, list):
        return [_plain(entry) for entry in value]
    return "inf" if value == math.inf else value
