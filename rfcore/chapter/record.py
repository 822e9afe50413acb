"""What a running notebook has found so far, and the files that this leaves in a run folder."""

import json
import re
from pathlib import Path
from typing import Any

from rfcore.chapter.checks import Check
from rfcore.chapter.guard import Guard
from rfcore.threads import blas_libraries


class CheckFailed(AssertionError):
    """Some of a chapter's checks failed."""

    def _render_traceback_(self) -> list[str]:
        """Make IPython show the message alone."""
        return [f"CheckFailed: {self}"]


class Record:
    """Checks and findings, each under the cell that made it, so that a rerun replaces its own."""

    def __init__(self, folder: Path | None, guard: Guard) -> None:
        self.folder, self._guard = folder, guard
        self.findings: dict[str, Any] = {"standings": [], "corrections": [], "changed": {}}
        self._by_cell: dict[str, tuple[int, list[Check]]] = {}  # and which execution made them
        self._unshown: list[Check] = []
        self._figures: set[str] = set()
        self._tallied: set[str] | None = None  # the cells that had run before the end

    @property
    def checks(self) -> list[Check]:
        return [check for _, some in self._by_cell.values() for check in some]

    def add(self, check: Check) -> None:
        """Record a check. One that comes after the end is saved, and raises if it failed."""
        cell, execution = self._guard.cell, self._guard.shell.execution_count
        if cell not in self._by_cell or self._by_cell[cell][0] != execution:
            self._by_cell[cell] = execution, []
        key = check["statement"], check["name"]
        rivals = self.checks if self.folder else self._by_cell[cell][1]  # a cell may be deleted
        if any((other["statement"], other["name"]) == key for other in rivals):
            raise ValueError(f"two checks of {key[0]} are called {key[1]!r}")
        self._by_cell[cell][1].append(check)
        self._unshown.append(check)
        if self._tallied is not None and (self.folder or cell not in self._tallied):
            self.save()
            _require_passed([check])

    def take_unshown(self) -> list[Check]:
        """Return the checks that no table has shown yet."""
        unshown = [check for check in self.checks if check in self._unshown]
        self._unshown = []
        return unshown

    def note(self, kind: str, **finding: object) -> None:
        """Record a standing or a correction."""
        self.findings[kind].append(finding)
        if self._tallied is not None:
            self.save()

    def figure_folder(self, name: str) -> Path | None:
        """Claim a figure's name, and return the folder for its files, if files are written."""
        if not re.fullmatch(r"\w[\w .,=+-]{0,99}", name):
            raise ValueError(f"a figure's name must be a short, plain file name, not {name!r}")
        if not self.folder:
            return None
        if name.casefold() in self._figures:  # some file systems ignore case
            raise ValueError(f"two figures are called {name!r}")
        self._figures.add(name.casefold())
        (self.folder / "figures").mkdir(parents=True, exist_ok=True)
        return self.folder / "figures"

    def finish(self) -> None:
        """Save everything, and raise if a check has failed."""
        self._tallied = set(self._by_cell)
        self.save()
        _require_passed(self.checks)

    def save(self) -> None:
        if not self.folder:
            return
        self.folder.mkdir(parents=True, exist_ok=True)
        self.findings["blas"] = blas_libraries()
        for name, content in ("checks", self.checks), ("findings", self.findings):
            text = json.dumps(content, indent=1, ensure_ascii=False, allow_nan=False)
            (self.folder / f"{name}.json").write_text(text, encoding="utf-8")


def _require_passed(checks: list[Check]) -> None:
    if failed := [f"{c['statement']}: {c['name']}" for c in checks if c["outcome"] == "failed"]:
        raise CheckFailed("; ".join(failed))
