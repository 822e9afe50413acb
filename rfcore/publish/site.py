"""Build the book: run the chapters, stage them, and have Jupyter Book render the staged copy."""

import re
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from rfcore.errors import ParameterError, require
from rfcore.publish import folders, runs, sources
from rfcore.publish.pages import Page


def build(
    source: Path,
    chapters: Sequence[tuple[sources.Notebook, dict[str, Any]]],
    out: Path,
    options: runs.Options,
    repository: str | None,
    *,
    pdf: bool = False,
) -> int:
    """Write ``out/runs`` and, if every chapter succeeds, ``out/html``. Return the status."""
    repository = _repository(source, repository)
    pages = [
        Page(
            runs.Run(
                notebook.name,
                notebook,
                values,
                out / "runs" / notebook.name,
                runs.cache_key(notebook, values, options),
            ),
            notebook.path.relative_to(source).with_suffix("").as_posix(),
            options.style,
        )
        for notebook, values in chapters
    ]
    folders.require_free(out / "html", "the site", ["index.html"])
    folders.require_free(out, "the book", ["rfcore.pdf"] * pdf)
    if pdf:
        from rfcore.publish import printing

        printing.find_browser()

    with folders.claim(out) as scratch:
        if status := runs.status(runs.run_all([page.run for page in pages], options)):
            print("The book was not rebuilt, because a chapter failed.", file=sys.stderr)
            return status
        files = sources.source_files(source)
        key = folders.digest(
            repository,
            [page.command for page in pages],
            [file.as_posix() for file in files],
            *(source / file for file in files),
            *sorted(Path(__file__).parent.glob("*.py")),
            *(page.run.folder / folders.STATE / "files.json" for page in pages),
        )
        if options.force or not folders.is_current(out / "html", key):
            print("Rendering the pages", flush=True)
            if problem := render(source, pages, scratch / "book", repository, options.jobs):
                print(f"The book was not rebuilt:\n{problem}", file=sys.stderr)
                return 1
            folders.install(scratch / "book" / "_build" / "html", out / "html", "the site", key)
        print(f"The book is at {out / 'html' / 'index.html'}")
        if pdf:
            if options.force or not folders.is_current(out, key):
                (scratch / "pdf").mkdir()
                order = sources.page_paths(source)
                printing.write(out / "html", order, scratch / "pdf" / "rfcore.pdf")
                folders.install(scratch / "pdf", out, "the book", key)
            print(f"The PDF is at {out / 'rfcore.pdf'}")
    return 0


def render(
    source: Path, pages: Sequence[Page], book: Path, repository: str | None, jobs: int = 1
) -> str:
    """Stage the book in a new folder and render it there. Return what went wrong, if anything."""
    from rfcore.publish import entries, pictures, staging, summaries  # slow to import

    sources.copy_source(source, book)
    (book / "_generated").mkdir()
    (book / "_extra").mkdir()
    (book / "_extra" / ".nojekyll").touch()  # or GitHub Pages would leave out _static
    found = entries.gather(pages)
    if gaps := summaries.write(pages, found, book):
        return "\n".join(f"the ledger is incomplete: {gap}" for gap in gaps)
    pictures.prepare(pages, jobs)
    for page in pages:
        staging.stage(page, found, book, repository)
    command = [sys.executable, "-P", "-c", "from jupyter_book.cli.main import main; main()"]
    command += ["build", str(book), "--warningiserror", "--keep-going", "-q"]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")
    if done.returncode == 0:
        return ""
    warnings = re.sub(r"\x1b\[[\d;]*m", "", done.stderr.partition("Traceback")[0]).strip()
    warnings = warnings.replace(f"{book.resolve()}/", "")
    return warnings or done.stderr or f"jupyter-book ended with status {done.returncode}"


def _repository(source: Path, url: str | None) -> str | None:
    """Return the URL from the command line, or else from ``_config.yml``."""
    require((source / "_config.yml").is_file(), f"{source} has no _config.yml")
    if not url:
        try:
            config = yaml.safe_load((source / "_config.yml").read_bytes())
        except yaml.YAMLError as error:
            raise ParameterError(f"cannot read {source / '_config.yml'}: {error}") from error
        url = (config.get("repository") or {}).get("url")
    if not url:
        return None
    url = url.rstrip("/").removesuffix(".git")
    require(
        bool(re.fullmatch(r"https://github\.com/[\w.-]+/[\w.-]+", url)),
        f"the repository must look like https://github.com/OWNER/NAME, not {url!r}",
    )
    return url
