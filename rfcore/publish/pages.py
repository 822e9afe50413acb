"""A chapter's page: where it is in the site, how it was run, and how to link to it."""

import posixpath
import re
import shlex
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from rfcore.chapter.values import as_flag
from rfcore.paths import BUNDLED, inside, public
from rfcore.publish import runs

# A Markdown link to a notebook, to a heading in one, or to a heading in this one.
LINK = re.compile(r"\[((?:[^\[\]$]|\$[^$]*\$)+)\]\((?=[\w.#])([\w./-]+\.ipynb)?(?:#([^\s)]+))?\)")


@dataclass(frozen=True)
class Page:
    """A finished run, the path of its page without a suffix, and the style of its figures."""

    run: runs.Run
    path: str
    style: Path | None = None

    @property
    def files(self) -> str:
        """The folder of the chapter's downloads, relative to the top of the site."""
        return f"files/{self.run.notebook.name}"

    @property
    def root(self) -> str:
        """The way from the page to the top of the site."""
        return "../" * self.path.count("/")

    @cached_property
    def given(self) -> dict[str, Any]:
        """The parameters that differ from those in the notebook's own cell."""
        defaults = self.run.notebook.resolve({})
        return {name: value for name, value in self.run.values.items() if value != defaults[name]}

    @cached_property
    def findings(self) -> dict[str, Any]:
        """The standings and corrections, and the parameters that its text was not written for."""
        return runs.read(self.run.folder, "findings")

    @cached_property
    def command(self) -> str:
        """The command that repeats the run, in the folder where the book was built."""
        notebook = self.run.notebook
        from_checkout = Path.cwd() == BUNDLED and (BUNDLED / "run.py").exists()
        words = ["python", "run.py", "run"] if from_checkout else ["rfcore", "run"]
        bundled = notebook.path.resolve() == (BUNDLED / f"{self.path}.ipynb").resolve()
        words.append(notebook.name if bundled else inside(notebook.path) or f"{self.path}.ipynb")
        for name, value in self.given.items():
            words += ["-p", name, as_flag(public(value))]
        if self.style:
            words += ["--style", inside(self.style) or "book.mplstyle"]
        return shlex.join(words)

    def relink(self, text: str, root: str) -> str:
        """Turn a notebook's links into the site's, for a page from which ``root`` is the top."""

        def link(found: re.Match[str]) -> str:
            words, file, heading = found.groups()
            target = posixpath.normpath(f"{self.path}/../{file}") if file else self.path
            place = f"#{slug(unquote(heading))}" if heading else ""
            return f'<a href="{root}{target.removesuffix(".ipynb")}.html{place}">{words}</a>'

        return LINK.sub(link, text)


def slug(heading: str) -> str:
    """Return the id that Sphinx gives to a heading."""
    from docutils.nodes import make_id

    return make_id(heading)


def anchor(kind: str, statement: str) -> str:
    """Return the id of a statement's "standing" or its "evidence"."""
    return f"{kind}-" + re.sub(r"\W+", "-", statement.lower()).strip("-")
