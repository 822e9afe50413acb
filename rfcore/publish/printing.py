"""Print the built site as one PDF, with a headless browser."""

import io
import itertools
import json
import os
import posixpath
import re
import shutil
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path
from urllib.parse import unquote

from bs4 import BeautifulSoup, Tag
from pypdf import PdfReader, PdfWriter

from rfcore.errors import ParameterError
from rfcore.text import plain_text

BROWSERS = ("chromium", "chromium-browser", "google-chrome", "chrome", "msedge")
QUIET = ("--disable-background-networking", "--disable-component-update", "--disable-sync")
SCREEN_ONLY = (
    "script, picture > source, .headerlink, .rf-links, .rf-screen, details.hide, details.rf-code, "
    ".toctree-wrapper"
)
CONTENTS = "rf-contents"


@dataclass(frozen=True)
class Section:
    """A page of the site, ready for print. ``part`` is its caption in the sidebar, if any."""

    page: str
    part: str
    title: Tag
    article: Tag


def find_browser() -> str:
    """Return the browser that ``RFCORE_BROWSER`` names, or else one on the path."""
    named = os.environ.get("RFCORE_BROWSER")
    for name in [named] if named else BROWSERS:
        if path := shutil.which(name):
            return path
    raise ParameterError("found no Chromium or Chrome; install one, or set RFCORE_BROWSER to it")


def write(html: Path, pages: Sequence[str], target: Path) -> None:
    """Print the given pages of the site in ``html`` to ``target``.

    The browser cannot refer to a page's number. So the book is printed with none in its contents,
    and the numbers, read from that print, are printed by themselves and laid over it.
    """
    sections = read_sections(html, pages)
    book = PdfWriter(_print(html, joined(sections)), incremental=True)
    starts = {
        unquote(name).removeprefix("/"): index + 1
        for name, place in book.named_destinations.items()
        if (index := book.get_destination_page_number(place)) is not None
    }
    numbers = _print(html, f'<div class="rf-overlay">{_contents(sections[1:], starts)}</div>')
    for index, overlay in enumerate(numbers.pages, starts[CONTENTS] - 1):
        book.pages[index].merge_page(overlay)
    book.write(target)


def read_sections(html: Path, pages: Sequence[str]) -> list[Section]:
    """Read the pages, and number those that are notebooks."""
    sections, chapters = [], itertools.count(1)
    for page in pages:
        soup = BeautifulSoup((html / f"{page}.html").read_bytes(), "html.parser")
        caption = soup.select_one("nav.bd-links p.caption:has(+ ul.current)")
        (article,) = soup.select("article.bd-article")
        _fit_for_paper(article)
        _relink(article, html, page)
        title = article.select("h1")[0]
        if page.startswith("notebooks/"):
            number = soup.new_tag("span", attrs={"class": "rf-number"})
            number.string = f"{next(chapters)}. "
            title.insert(0, number)
        sections.append(Section(page, caption.get_text() if caption else "", title, article))
    return sections


def joined(sections: Sequence[Section]) -> str:
    """Join the front page, the contents and the rest, each under its running heads."""
    front, *rest = sections
    body = [str(front.article), _running_heads(CONTENTS, "", "Contents"), _contents(rest, {})]
    for section in rest:
        title = plain_text(re.sub(r"\\[()]", "$", section.title.get_text()))
        body += [_running_heads(section.page, section.part, title), str(section.article)]
    return "".join(body)


def _running_heads(article: str, left: str, right: str) -> str:
    """Return a style that puts the article of this id on pages of its own, with these heads."""
    name = "page-" + article.encode().hex()
    article, left, right = (
        json.dumps(text, ensure_ascii=False).replace("<", r"\3c ")
        for text in (article, left, right)
    )
    heads = f"@top-left {{ content: {left} }} @top-right {{ content: {right} }}"
    return f"<style>[id={article}] {{ page: {name} }} @page {name} {{ {heads} }}</style>"


def _contents(sections: Sequence[Section], starts: Mapping[str, int]) -> str:
    lines = [f'<h1><a href="#{CONTENTS}">Contents</a></h1>']  # only a link's target is recorded
    for part, members in itertools.groupby(sections, lambda section: section.part):
        lines.append(f"<p>{escape(part)}</p>")
        lines += [
            f'<a href="#{section.page}"><span>{section.title.decode_contents()}</span>'
            '<span class="rf-leader"></span>'
            f'<span class="rf-folio">{starts.get(section.page, "&nbsp;")}</span></a>'
            for section in members
        ]
    return f'<article id="{CONTENTS}" class="bd-article">{"".join(lines)}</article>'


def _print(html: Path, body: str) -> PdfReader:
    """Print ``body`` with the styles and scripts of the site in ``html``."""
    static = (html / "_static").resolve().as_uri()
    sheets = ("pygments.css", "book.css", "maths.css", "print.css")
    scripts = ("print.js", "maths.js", "mathjax/tex-chtml-full.js")
    head = "".join(f'<link rel="stylesheet" href="{static}/{sheet}">' for sheet in sheets)
    head += "".join(f'<script defer src="{static}/{script}"></script>' for script in scripts)
    as_root = hasattr(os, "geteuid") and os.geteuid() == 0  # Chromium's sandbox refuses root
    with tempfile.TemporaryDirectory(prefix="rfcore-") as private:
        document, pdf = Path(private, "book.html"), Path(private, "book.pdf")
        document.write_text(
            '<!doctype html><html lang="en" data-theme="light"><meta charset="utf-8">'
            f"<title>rfcore</title>{head}<body>{body}</body></html>",
            encoding="utf-8",
        )
        command = [find_browser(), "--headless", *QUIET, *["--no-sandbox"] * as_root]
        command += [f"--user-data-dir={private}/profile", "--virtual-time-budget=120000"]
        command += ["--no-pdf-header-footer", "--generate-pdf-document-outline"]
        command += [f"--print-to-pdf={pdf}", document.as_uri()]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")
        if not pdf.exists():
            raise OSError(f"the browser wrote no PDF: {done.stderr[-500:]}")
        return PdfReader(io.BytesIO(pdf.read_bytes()))


def _fit_for_paper(article: Tag) -> None:
    """Drop what only a screen can use, and open every fold but the evidence."""
    for tag in article.select(SCREEN_ONLY):
        tag.extract()
    for tag in article.select("a.rf-image"):
        tag.attrs = {"class": "rf-image"}
    for tag in article.select("details"):
        tag["open"] = ""
    for fold in article.select("details.rf-evidence"):
        summary = fold.select("summary")[0].extract()
        for tag in fold.select("[id]"):  # a link into the fold leads to its summary
            summary.insert(0, Tag(name="span", attrs={"id": str(tag["id"])}))
        fold.clear()
        fold.append(summary)


def _relink(article: Tag, html: Path, page: str) -> None:
    """Make a page's links and ids right for the joined document."""
    for tag in article.select("[id]"):
        tag["id"] = f"{page}/{tag['id']}"
    for tag in article.select("img[src]"):
        tag["src"] = ((html / page).parent / str(tag["src"])).resolve().as_uri()
    for tag in article.select('a[href]:not([href*=":"])'):
        path, _, place = str(tag["href"]).partition("#")
        other = posixpath.normpath(f"{page}/../{path}").removesuffix(".html") if path else page
        tag["href"] = f"#{other}/{place}".rstrip("/")
    article["id"] = page
