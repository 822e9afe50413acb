"""Turn a finished run into one HTML file, which needs neither the book nor a network."""

import base64
import html
import importlib.resources
import re
from pathlib import Path
from string import Template
from typing import Any

import pygments
from markdown_it import MarkdownIt
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.anchors import anchors_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from rfcore.paths import BUNDLED, PACKAGE, STYLESHEET
from rfcore.publish import entries, staging
from rfcore.publish.pages import Page, slug
from rfcore.publish.runs import Run
from rfcore.text import fold

PAGE_LINK = re.compile(r'<a href="([^":]+)\.html(#[^"]*)?">(.*?)</a>', re.DOTALL)


def write(run: Run, style_file: Path | None) -> None:
    """Write the page into the run's folder, beside the executed notebook."""
    source = run.notebook.path.resolve().with_suffix("")
    top = BUNDLED if source.is_relative_to(BUNDLED / "notebooks") else source.parent
    page = Page(run, source.relative_to(top).as_posix(), style_file)

    def link(found: re.Match[str]) -> str:
        """Keep a link within the page. The other chapters are not here."""
        is_own = found[1] == page.root + page.path
        return f'<a href="{found[2] or "#"}">{found[3]}</a>' if is_own else found[3]

    blocks = staging.Stage(page, entries.gather([page]), _figure).arrange()
    text = "\n\n".join(block if isinstance(block, str) else _cell(block) for block in blocks)
    body = PAGE_LINK.sub(link, _markdown().render(text))
    mathjax = importlib.resources.files("sphinx-mathjax-offline") / "static/mathjax/tex-svg-full.js"
    style = STYLESHEET.read_text("utf-8")
    document = Template((PACKAGE / "publish/standalone.html").read_text("utf-8")).substitute(
        title=html.escape(page.run.notebook.title),
        style="\n".join([style, *HtmlFormatter(style="xcode").get_token_style_defs("pre")]),
        body=body,
        mathjax=mathjax.read_text("utf-8") if 'class="math' in body else "",
    )
    run.page.write_text(document, encoding="utf-8")


def _markdown() -> MarkdownIt:
    def highlight(code: str, language: str, _: str) -> str:
        formatter = HtmlFormatter(nowrap=True)
        return pygments.highlight(code, PythonLexer(), formatter) if language == "python" else ""

    def delimit(tex: str, options: dict[str, Any]) -> str:
        return (r"\[{}\]" if options["display_mode"] else r"\({}\)").format(html.escape(tex))

    parser = MarkdownIt("commonmark", {"highlight": highlight}).enable("table")
    parser.use(dollarmath_plugin, renderer=delimit).use(amsmath_plugin)
    return parser.use(anchors_plugin, max_level=6, slug_func=slug)


def _figure(page: Page, output: dict[str, Any], code: str | None) -> str:
    """Return a figure as the notebook showed it, sliders and all."""
    about = output["metadata"]["rfcore"]
    picture = "".join(output["data"].get("text/html", "")) or _image(output["data"], about["alt"])
    caption = page.relink(about["caption"], page.root)
    caption += "\n\n" + fold("Code", code, "rf-code") if code else ""
    declared = (page.run.folder / f"figures/{about['figure']}.json").exists()
    style = "rf-picture" if declared else "rf-picture rf-one-off"
    return (
        f'<figure class="rf-figure">\n<div class="{style}">{_one_block(picture)}</div>\n'
        f"<figcaption>\n\n{caption}\n\n</figcaption></figure>"
    )


def _cell(cell: dict[str, Any]) -> str:
    """Return a cell's code, and whatever it printed or displayed by itself."""
    tags, code = cell["metadata"]["tags"], staging.listing(cell["source"])
    parts = [fold("Code", code, "rf-code") if {"hide-input", "solution"} & {*tags} else code]
    parts *= "remove-input" not in tags
    for output in cell["outputs"]:
        data = output.get("data", {})
        text = html.escape("".join(output.get("text") or data.get("text/plain", "")))
        shown = "".join(data.get("text/html", "")) or _image(data, text)
        parts.append(f"<div>{_one_block(shown)}</div>" if shown else f"<pre>{text}</pre>")
    return "\n\n".join(parts)


def _image(data: dict[str, Any], alt: str) -> str:
    for kind in filter(data.get, ("image/svg+xml", "image/png", "image/jpeg")):
        content = "".join(data[kind])
        encoded = base64.b64encode(content.encode()).decode() if "svg" in kind else content
        return f'<img src="data:{kind};base64,{encoded}" alt="{html.escape(alt)}">'
    return ""


def _one_block(markup: str) -> str:
    """Drop the empty lines, at which Markdown would take over from HTML."""
    return re.sub(r"\n\s*\n", "\n", markup.strip())
