"""The object through which a notebook runs experiments, checks claims and shows figures."""

import operator
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import pandas as pd
from IPython import get_ipython
from matplotlib.figure import Figure
from threadpoolctl import threadpool_limits

from rfcore.chapter import defaults, reports
from rfcore.chapter.checks import digits_apart, judge
from rfcore.chapter.evidence import Evidence
from rfcore.chapter.experiments import run_experiment
from rfcore.chapter.guard import guard_of
from rfcore.chapter.parameters import declared, parameters_cell, resolve_in_notebook
from rfcore.chapter.prose import say
from rfcore.chapter.record import Record
from rfcore.chapter.showing import show
from rfcore.errors import require_known
from rfcore.figures.drawing import draw
from rfcore.figures.panels import Column, Panel
from rfcore.figures.style import use_style
from rfcore.figures.tables import tabulate
from rfcore.standings import STANDINGS
from rfcore.text import escape, fold, markdown_table, num, verbatim

_RELATIONS = {
    "<=": (operator.le, "at most"),
    ">=": (operator.ge, "at least"),
    "<": (operator.lt, "below"),
    ">": (operator.gt, "above"),
    "=": (operator.eq, "equal to"),
}


class Chapter:
    """Validate the running notebook's parameters, and record what it finds.

    Create it right after the parameters cell. A chapter of the book gives its ``name``, and then
    says how the parameters differ from the book's, even if you have edited the cell. Files are
    written only if the environment variable ``RFCORE_OUT`` names a folder, as under ``rfcore run``.
    """

    def __init__(self, name: str | None = None) -> None:
        shell = get_ipython()
        if shell is None:
            raise RuntimeError("a Chapter needs a running notebook")
        guard, inputs = guard_of(shell), shell.user_ns["In"]
        own_cell = inputs[parameters_cell(inputs)]
        guard.names = set(declared(own_cell))
        self.parameters = resolve_in_notebook(inputs, shell.user_ns)
        shell.user_ns.update(self.parameters)
        guard.accept(self.parameters, fixed=self.parameters if name else ())
        out = os.environ.get("RFCORE_OUT")
        self._record = Record(Path(out) if out else None, guard)
        cell = defaults.book_cell(name) if name else own_cell
        self._changed = self._record.findings["changed"] = defaults.changes(cell, self.parameters)
        if self._changed:
            say(defaults.notice(self._changed), notebook_only=True)
        os.environ.setdefault("RFCORE_JOBS", "-1")
        threadpool_limits(1)  # for the rest of the notebook, as in each trial
        use_style(os.environ.get("RFCORE_STYLE"))

    def at_defaults(self, *names: str) -> bool:
        """Say whether these parameters, or all but ``seed`` and ``trials``, are unchanged."""
        for name in names:
            require_known("parameter", name, self.parameters)
        return not self._changed.keys() & (names or self._changed)

    def experiment(
        self, measure: Callable[..., Any], *, name: str = "", trials: int | None = None, **grid: Any
    ) -> pd.DataFrame:
        """Call ``measure(rng, **setting)`` in every trial, at every setting of a grid.

        A list in ``grid`` is swept, and a single value is passed as it is. ``measure`` returns a
        dict of numbers, which is one row; a dict of equally long arrays, or a list of dicts, gives
        several. The table has a column for each setting and result, and its index is the trial.

        A trial has one random stream for the whole grid, which depends on the seed and on ``name``,
        by default the function's. ``trials`` is by default the parameter of that name.
        """
        count = self.parameters.get("trials", 1) if trials is None else trials
        name = name or getattr(measure, "__name__", "experiment")
        return run_experiment(measure, grid, trials=count, seed=self.parameters["seed"], name=name)

    def plot(
        self,
        name: str,
        *panels: Panel,
        caption: str,
        alt: str,
        sliders: Mapping[Column, Any] | None = None,
        columns: int | None = None,
        lead: bool = False,
    ) -> None:
        """Show a figure, and save the numbers that it draws, so that it can be drawn again.

        ``sliders`` maps columns of the data to their opening values. ``columns`` is the most panels
        in a row. The ``lead`` figure also opens the chapter's page. What is averaged, and what a
        band means, is added to the caption.
        """
        folder = self._record.figure_folder(name)
        plot, note = tabulate(panels, sliders or {}, columns=columns)
        if folder:
            plot.save(folder, name)
        about = {"figure": name, "caption": caption, "note": note, "alt": alt, "lead": lead}
        self._show(draw(plot), about, folder, plot.layout["sliders"])

    def figure(
        self, figure: Figure, name: str, data: pd.DataFrame, *, caption: str, alt: str
    ) -> None:
        """Show a one-off picture made with matplotlib, and save it with the data that it plots."""
        import matplotlib.pyplot as plt

        plt.close(figure)
        if folder := self._record.figure_folder(name):
            data.to_csv(folder / f"{name}.csv", index=False)
        self._show(figure, {"figure": name, "caption": caption, "alt": alt}, folder, [])

    def explorer(
        self,
        name: str,
        data: pd.DataFrame,
        *,
        x: str,
        y: str,
        lines: Mapping[str, str],
        sliders: Mapping[Column, float],
        caption: str,
        alt: str,
        log: Literal["", "x", "y", "xy"] = "",
        mark: float | None = None,
        ylim: tuple[float, float] | None = None,
    ) -> None:
        """Call :meth:`plot` on one panel, from a table that has a column ``"line"``.

        ``lines`` gives each line's role, and ``mark`` the place of a vertical guide.
        """
        panel = Panel(data, x, y, log=log, ylim=ylim)
        for label, role in lines.items():
            panel.line(y, label, role, data=data[data["line"] == label])
        if mark is not None:
            panel.vline(mark)
        self.plot(name, panel, caption=caption, alt=alt, sliders=sliders)

    def hypotheses(self, *rows: tuple[str, float, str, float]) -> bool:
        """Show whether each ``(label, left, relation, right)`` holds, and return whether all do."""
        cells = []
        for label, left, sign, right in rows:
            (test, words), digits = _RELATIONS[sign], digits_apart(left, right)
            needed = f"{words} {num(right, digits)}"
            cells.append((escape(label), num(left, digits), needed, bool(test(left, right))))
        met = sum(row[-1] for row in cells)
        summary = f"<strong>Hypotheses.</strong> This run meets {met} of {len(cells)}."
        body = markdown_table(["Hypothesis", "In this run", "Must be", "Met"], cells)
        say(fold(summary, body, "rf-evidence"))
        return met == len(cells)

    def check(self, statement: str, name: str, evidence: Evidence, *, applies: bool = True) -> bool:
        """Record a claim of the book about ``statement``, and return whether it passed."""
        return self._judge(statement, name, "check", evidence, applies)

    def bound(self, statement: str, name: str, evidence: Evidence, *, applies: bool = True) -> bool:
        """Record a statement's own inequality, whose slack goes into the ledger."""
        return self._judge(statement, name, "bound", evidence, applies)

    def control(
        self, statement: str, name: str, evidence: Evidence, *, applies: bool = True
    ) -> bool:
        """Record a wrong claim, which passes when the evidence refutes it."""
        return self._judge(statement, name, "control", evidence, applies)

    def about(self, statement: str, *, applies: bool = True) -> "Claims":
        """Return ``check``, ``bound`` and ``control`` with the statement filled in."""
        return Claims(self, statement, applies)

    def show_checks(self, subject: str = "") -> None:
        """Sum up the checks since the last call in one line, with their table folded under it.

        ``subject`` says in a few plain words, with no maths, what they test.
        """
        if checks := self._record.take_unshown():
            statements = list(dict.fromkeys(check["statement"] for check in checks))
            say(reports.evidence_block(checks, subject), evidence=statements)

    def standing(
        self, statement: str, standing: str, summary: str, *, vacuous: bool = False
    ) -> None:
        """Declare a verdict that the run computes. A fixed one is better in a ``verdict`` cell."""
        require_known("standing", standing, STANDINGS)
        entry = {"standing": standing, "summary": summary, "vacuous": vacuous}
        self._record.note("standings", statement=statement, **entry)
        verdict = STANDINGS[standing] + ", vacuous" * vacuous
        say(f"**{escape(statement)}: {verdict}.** {escape(summary, '<')}", standing=statement)

    def correction(
        self,
        statement: str,
        *,
        printed: str,
        correct: str,
        counterexample: str,
        consequence: str,
        importance: Literal[1, 2, 3],
    ) -> None:
        """Add a computed correction to a statement's entry.

        ``importance`` is 1 if a conclusion of the paper changes, 2 if a statement fails as printed
        but its conclusion survives, and 3 for a misprint or a hypothesis that is plainly meant.
        """
        titles = "As printed", "What holds", "Example", "Consequence"
        parts = zip(titles, (printed, correct, counterexample, consequence), strict=True)
        text = "\n\n".join(f"**{title}.** {escape(part.strip(), '<')}" for title, part in parts)
        self._record.note("corrections", statement=statement, importance=importance, text=text)
        say(f"**{escape(statement)}: where the book differs.**\n\n{text}")

    def finish(self) -> None:
        """Show the tally of checks, and raise if any failed."""
        self.show_checks()
        say(f"**Checks in this chapter:** {reports.tally(self._record.checks)}.")
        self._record.finish()

    def _judge(
        self, statement: str, name: str, kind: str, evidence: Evidence, applies: bool
    ) -> bool:
        self._record.add(check := judge(statement, name, kind, evidence, applies))
        return check["outcome"] == "passed"

    def _show(
        self, figure: Figure, about: dict[str, Any], folder: Path | None, sliders: list[Any]
    ) -> None:
        about["caption"] = escape(f"{about['caption'].strip()} {about.pop('note', '')}", "<")
        show(figure, about, folder, sliders)
        caption = about["caption"]
        if changed := [f"{name} = {pair[0]}" for name, pair in self._changed.items()]:
            caption += f" **Drawn with {verbatim(', '.join(changed))}; the text around it"
            caption += " describes the default run.**"
        say(caption, notebook_only=True)


@dataclass(frozen=True)
class Claims:
    """The three kinds of check, for one statement."""

    chapter: Chapter
    statement: str
    applies: bool

    def check(self, name: str, evidence: Evidence, *, applies: bool = True) -> bool:
        return self.chapter.check(self.statement, name, evidence, applies=self.applies and applies)

    def bound(self, name: str, evidence: Evidence, *, applies: bool = True) -> bool:
        return self.chapter.bound(self.statement, name, evidence, applies=self.applies and applies)

    def control(self, name: str, evidence: Evidence, *, applies: bool = True) -> bool:
        applies = self.applies and applies
        return self.chapter.control(self.statement, name, evidence, applies=applies)
