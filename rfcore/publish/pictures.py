"""Figures after their run: on a page of the site, or drawn again for a reader's own paper."""

import html
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from rfcore.errors import require, require_known
from rfcore.figures import export
from rfcore.figures.drawing import draw
from rfcore.figures.style import use_style
from rfcore.figures.tables import Plot
from rfcore.publish import folders
from rfcore.publish.pages import Page
from rfcore.text import fold

PHONE_INCHES, PHONE_SCREEN = 3.7, "screen and (max-width: 560px)"
WIDTHS = 1.5, 40  # inches
FORMATS = ".pdf", ".svg", ".png", ".eps"


def redraw(run: Path, name: str, width: float | None, style: Path | None, out: Path) -> None:
    """Draw a declared figure from the files of its run."""
    names = sorted(file.stem for file in run.glob("figures/*.csv"))
    require(bool(names), f"{run} has no figures")
    require_known("figure", name, names)
    low, high = WIDTHS
    require(width is None or low <= width <= high, f"--width must be {low} to {high} inches")
    require(out.suffix in FORMATS, f"--out must end in one of {', '.join(FORMATS)}, not {out.name}")
    plot = Plot.load(run / "figures", name)
    require(
        plot is not None,
        f"{name} is a one-off picture, or was drawn by an older rfcore, and so has no layout to "
        f"redraw; run its chapter again with -f {run / 'manifest.json'}, and with any --style",
    )
    assert plot
    taken = {(run / file).resolve() for file in folders.written(run)}
    require(out.resolve() not in taken, f"{out} is the run's own file; choose another --out")
    use_style(style)
    out.parent.mkdir(parents=True, exist_ok=True)
    export.save(draw(plot, width), out)


def prepare(pages: Sequence[Page], jobs: int) -> None:
    """Draw each run's figures for phones and sliders, unless that has been done since it ran."""
    import joblib

    stale = [page for page in pages if not folders.is_current(_forms(page), _key(page))]
    workers = max(1, min(jobs, len(stale)))
    joblib.Parallel(workers)(joblib.delayed(_draw_forms)(page) for page in stale)


def publish(page: Page, name: str, downloads: Path) -> None:
    """Copy the files that the run wrote for a figure, and those that :func:`prepare` drew."""
    for suffix in ".svg", ".pdf", ".csv":
        shutil.copyfile(page.run.folder / f"figures/{name}{suffix}", downloads / f"{name}{suffix}")
    for file in {f"narrow/{name}.svg", f"{name}.js"} & set(folders.written(_forms(page))):
        (downloads / file).parent.mkdir(exist_ok=True)
        shutil.copyfile(_forms(page) / file, downloads / file)


def _forms(page: Page) -> Path:
    return page.run.folder / folders.STATE / "pictures"


def _key(page: Page) -> str:
    """Hash this file and the run's record, which covers its tables, style and libraries."""
    return folders.digest(Path(__file__), page.run.folder / folders.STATE / "files.json")


def _draw_forms(page: Page) -> None:
    use_style(page.style)
    files = map(Path, folders.written(page.run.folder))
    names = [file.stem for file in files if file.match("figures/*.json")]
    with folders.claim(_forms(page)) as new:
        (new / "narrow").mkdir()
        for name in names:
            if not (plot := Plot.load(page.run.folder / "figures", name)):
                continue
            narrow = draw(plot, PHONE_INCHES)
            export.save(narrow, new / "narrow" / f"{name}.svg")
            if sliders := plot.layout["sliders"]:
                script = export.slider_script([draw(plot), narrow], sliders)
                (new / f"{name}.js").write_text(script, encoding="utf-8")
        folders.install(new, _forms(page), "a run's pictures", _key(page))


def figure_html(
    page: Page, about: dict[str, Any], downloads: Path, root: str, code: str | None = None
) -> str:
    """Return a published figure and its caption. With ``code``, say how it was made too."""
    name, files = about["figure"], f"{root}{page.files}"
    stem, alt = quote(f"{files}/{name}"), html.escape(" ".join(about["alt"].split()))
    source = script = ""
    if (downloads / "narrow" / f"{name}.svg").exists():
        source = f'<source media="{PHONE_SCREEN}" srcset="{quote(f"{files}/narrow/{name}")}.svg">'
    if (downloads / f"{name}.js").exists():
        script = f'<script defer src="{stem}.js"></script>'
    style = "rf-picture" if source else "rf-picture rf-one-off"
    picture = f'<picture>{source}<img src="{stem}.svg" alt="{alt}"></picture>'
    caption = page.relink(about["caption"], root)
    if code is not None:
        links = f'<a href="{stem}.csv" download>Data as CSV</a> <a href="{stem}.pdf">PDF</a>'
        parts = [f'<p class="rf-links">{links}</p>', code, f"```console\n{page.command}\n```"]
        caption += "\n\n" + fold("Data and code", "\n\n".join(parts), "rf-code")
    return (
        f'<figure class="rf-figure">\n<div class="{style}">{picture}</div>{script}\n'
        f"<figcaption>\n\n{caption}\n\n</figcaption></figure>"
    )
