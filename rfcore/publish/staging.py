"""Turn an executed notebook into a page of the book."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from rfcore.chapter import defaults
from rfcore.chapter.values import as_flag
from rfcore.paths import public
from rfcore.publish import verdicts
from rfcore.publish.entries import Entry
from rfcore.publish.pages import Page, anchor
from rfcore.text import escape, fold, markdown_table, verbatim

Cell = dict[str, Any]
Block = str | Cell  # Markdown, or a cell of code for Jupyter Book to render
FigureWriter = Callable[[Page, Cell, str | None], str]  # from an output and its code; None to lead

LEFT_OUT = {"injected-parameters", "remove-cell", "notebook-only", "attempt", "limits"}
SETUP = {"imports", "setup"}
AT_DEFAULTS = '<p class="rf-label">At the book’s defaults, not in this run</p>'


def stage(page: Page, entries: Sequence[Entry], book: Path, repository: str | None) -> None:
    """Write the page, its downloads and an includable copy of each figure under ``book``."""
    from rfcore.publish import downloads, pictures  # slow, and a lone page needs neither

    folder = book / "_extra" / page.files
    folder.mkdir(parents=True)

    def figure(page: Page, output: Cell, code: str | None) -> str:
        about = output["metadata"]["rfcore"]
        if code is not None:
            pictures.publish(page, about["figure"], folder)
            fragment = book / "_generated" / f"{page.run.notebook.name}.{about['figure']}.md"
            fragment.write_text(pictures.figure_html(page, about, folder, "../"), "utf-8")
        return pictures.figure_html(page, about, folder, page.root, code)

    blocks = Stage(page, [entry for entry in entries if entry.page is page], figure).arrange()
    blocks.insert(1, downloads.offer(page, folder, repository))
    staged = [
        {"cell_type": "markdown", "metadata": {}, "source": block}
        if isinstance(block, str)
        else block
        for block in blocks
    ]
    downloads.write_notebook(book / f"{page.path}.ipynb", page, staged)


class Stage:
    """The blocks of a page, gathered cell by cell."""

    def __init__(self, page: Page, entries: list[Entry], figure: FigureWriter) -> None:
        self.page, self.figure, self.changed = page, figure, page.findings["changed"]
        self.entries = {entry.statement: entry for entry in entries}
        self.blocks: list[Block] = []
        self.lead = self.answer = ""
        self._anchored: set[str] = set()
        self._theorem: int | None = None  # the block that the next verdict is about
        self._solution = False  # whether the last block is a solution's text

    def arrange(self) -> list[Block]:
        """Return the first screen, the parameters and then the rest."""
        run = self.page.run
        executed = json.loads((run.folder / run.notebook.path.name).read_bytes())["cells"]
        cells = [{**cell, "source": "".join(cell["source"])} for cell in executed]
        opening = cells.pop(0)["source"] if cells[0]["cell_type"] == "markdown" else ""
        for cell in cells:
            self.add(cell)
        return [self.first_screen(opening), self.setup(cells), *self.blocks]

    def first_screen(self, opening: str) -> str:
        """Return the title, the question, the lead figure, the answer and the verdicts."""
        title, _, rest = opening.partition("\n")
        question, _, answer = self._prose(rest).strip().partition("\n\n")
        notice = _box("changed", defaults.notice(self.changed)) if self.changed else ""
        by_standing = defaultdict(list)
        for name, entry in self.entries.items():
            link = f'<a href="#{anchor("standing", name)}">{escape(name)}</a>'
            by_standing[entry.badges()].append(link)
        lines = [f"{badges} {', '.join(links)}" for badges, links in by_standing.items()]
        verdict = _box("verdicts", "<br>".join(lines)) if lines else ""
        question = _box("question", question) if self.lead else question
        parts = escape(title, "<"), notice, question, self.lead, self._labelled(answer), verdict
        if self.answer and self.changed:  # the run answers for itself, so the notice can wait
            parts = escape(title, "<"), question, self.lead, self.answer, notice, verdict
        return "\n\n".join(filter(None, parts))

    def setup(self, cells: Sequence[Cell]) -> str:
        """Return the parameters as a folded table, with the imports under it."""
        run = self.page.run
        rows = [
            [f"`{name}`", verbatim(as_flag(public(run.values[name]))), escape(line.meaning)]
            for name, line in run.notebook.parameters.items()
        ]
        code = "\n\n".join(cell["source"] for cell in cells if SETUP & _tags(cell))
        parts = [markdown_table(["Parameter", "Value", "Meaning"], rows)]
        parts += [f"```console\n{self.page.command}\n```", listing(code) if code else ""]
        return fold("Parameters, command and imports", "\n\n".join(parts), "rf-setup")

    def add(self, cell: Cell) -> None:
        tags = _tags(cell)
        if tags & (LEFT_OUT | SETUP | {"parameters"}):
            return
        if cell["cell_type"] == "code":
            self._add_code(cell, tags)
        else:
            self._add_text(cell["source"], tags)
        self._solution = "solution" in tags
        if "verdict" not in tags:
            self._theorem = len(self.blocks) - 1 if "theorem" in tags else None

    def _add_text(self, source: str, tags: set[str]) -> None:
        text = self._prose(source)
        if "verdict" in tags:
            name = verdicts.parse(source, [])["statement"]
            text = self.entries[name].markdown(self.page.root, "chapter")
            self.blocks.append(text)
            first = -1 if self._theorem is None else self._theorem
            self.blocks[first] = f"{self._anchor('standing', name)}\n\n{self.blocks[first]}"
            return
        if "solution" in tags:
            inner = re.sub(r"\A\s*<details>\s*<summary>.*?</summary>|</details>\s*\Z", "", text)
            text = fold("Solution", self._labelled(inner.strip()), "rf-solution")
        elif "defaults" in tags:
            text = self._labelled(text)
        for style in tags & {"theorem", "exercise"}:
            text = _box(style, text)
        self.blocks.append(text)

    def _add_code(self, cell: Cell, tags: set[str]) -> None:
        """Add a cell's outputs. Folded code goes into the fold of a figure or a table, if any."""
        folded = listing(cell["source"]) if tags & {"hide-input", "solution"} else ""
        code, texts, others = "" if "solution" in tags else folded, [], []
        for output in cell["outputs"]:
            about = output.get("metadata", {}).get("rfcore", {})
            text = "".join(output.get("data", {}).get("text/markdown", ""))
            if "figure" in about:
                texts.append(self.figure(self.page, output, code))
                self.lead = self.figure(self.page, output, None) if about.get("lead") else self.lead
                code = ""
            elif "standing" in about:
                texts.append(self._anchor("standing", about["standing"]))
                texts.append(self.entries[about["standing"]].markdown(self.page.root, "chapter"))
            elif "evidence" in about:
                texts += [self._anchor("evidence", name) for name in about["evidence"]]
                inner = fold("Code", code, "rf-code") if code else ""
                texts.append(text.replace("</details>", f"{inner}\n\n</details>", 1))
                code = ""
            elif not text:
                others.append(output)
            elif not about.get("notebook_only"):
                texts.append(self._prose(about.get("unfolded", text)))
                self.answer += f"{texts[-1]}\n\n" if about.get("answer") else ""
        if "solution" in tags and not others:
            body = "\n\n".join([*texts, fold("Code", folded, "rf-code")])
            if self._solution:
                self.blocks[-1] = (
                    f"{str(self.blocks[-1]).removesuffix('</details>')}{body}\n\n</details>"
                )
            else:
                self.blocks.append(fold("Solution", body, "rf-solution"))
            return
        if others or not (folded or "remove-input" in tags):
            self.blocks.append({**cell, "outputs": others, "metadata": {"tags": sorted(tags)}})
        elif code:
            self.blocks.append(fold("Code", code, "rf-code"))
        self.blocks += filter(None, texts)

    def _anchor(self, kind: str, statement: str) -> str:
        """Return a place to link to, the first time that it is asked for."""
        place = anchor(kind, statement)
        if place in self._anchored:
            return ""
        self._anchored.add(place)
        return f'<div class="rf-anchor" id="{place}"></div>'

    def _prose(self, text: str) -> str:
        return self.page.relink(text, self.page.root)

    def _labelled(self, text: str) -> str:
        """Mark text that speaks of the default run, if this is another."""
        return _box("defaults", f"{AT_DEFAULTS}\n\n{text}") if self.changed and text else text


def _tags(cell: Cell) -> set[str]:
    return set(cell["metadata"].get("tags", []))


def _box(style: str, text: str) -> str:
    return f'<div class="rf-{style}">\n\n{text}\n\n</div>'


def listing(code: str) -> str:
    return f"````python\n{code}\n````"
