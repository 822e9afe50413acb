"""What each command does. Each imports only what it needs, and may return an exit status."""

import atexit
import logging
import logging.handlers
import re
import shlex
import shutil
import tempfile
import textwrap
from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from rfcore.chapter.kinds import describe
from rfcore.errors import ParameterError, require
from rfcore.publish import settings, sources

if TYPE_CHECKING:
    from rfcore.publish.runs import Options


def list_chapters(args: Namespace) -> None:
    """Print the chapters, or one chapter's parameters."""
    if not args.chapter:
        for name, path in sources.chapter_paths().items():
            print(f"{name:26}{sources.read_notebook(path).title}")
        return
    notebook = sources.find_notebook(args.chapter)
    print(f"{notebook.name}: {notebook.title}\n")
    for line in notebook.parameters.values():
        print(f"{line.name} = {line.default}")
        print(textwrap.indent(f"{line.meaning}\ntype: {describe(line.kind)}", "    "))


def copy(args: Namespace) -> None:
    """Copy the book's source out of the package."""
    sources.copy_source(sources.BUNDLED, args.folder)
    print(f"The notebooks are in {args.folder / 'notebooks'}")


def new(args: Namespace) -> None:
    """Write the template of a chapter."""
    path = Path(f"{args.name.removesuffix('.ipynb')}.ipynb")
    require(path.name != ".ipynb", "the chapter needs a name")
    require(not path.exists(), f"{path} exists; choose another name")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(Path(__file__).with_name("template.ipynb").read_bytes())
    print(f"Open {path} in JupyterLab, or run it with: rfcore run {shlex.quote(str(path))}")


def figure(args: Namespace) -> None:
    """Draw a figure again from its run folder."""
    from rfcore.publish import pictures

    manifest = args.run / "manifest.json"
    require(manifest.is_file(), f"{args.run} is not a run folder: it has no manifest.json")
    if style := args.style or _style_of_manifest([manifest]):
        _require_style(style)
    out = args.out or Path(f"{args.name}.pdf")
    pictures.redraw(args.run, args.name, args.width, style, out)
    print(f"The figure is in {out}")


def run(args: Namespace) -> int:
    """Run one chapter."""
    from rfcore.publish import runs

    notebook = sources.find_notebook(args.chapter)
    (given,) = settings.given([notebook], args.files, args.flags, whole_book=False)
    values, options = notebook.resolve(given), replace(_options(args), page=True)
    key = runs.cache_key(notebook, values, options)
    folder = args.out or Path("runs", f"{notebook.name}-{key[:8]}")
    planned = runs.Run(notebook.name, notebook, values, folder, key)
    (result,) = runs.run_all([planned], options)
    if not result.problem:
        print(f"The run is in {folder}\nIts page is {planned.page}")
    return runs.status([result])


def build(args: Namespace) -> int:
    """Run every chapter, and assemble the site."""
    from rfcore.publish import site

    source = args.source or sources.BUNDLED
    notebooks = [sources.read_notebook(path) for path in sources.chapter_paths(source).values()]
    given = settings.given(notebooks, args.files, args.flags, whole_book=True)
    chapters = [(nb, nb.resolve(values)) for nb, values in zip(notebooks, given, strict=True)]
    out = args.out or Path("_build")
    return site.build(source, chapters, out, _options(args), args.repository, pdf=args.pdf)


def sweep(args: Namespace) -> int:
    """Run one chapter over a grid."""
    from rfcore.publish import sweeps

    notebook = sources.find_notebook(args.chapter)
    (given,) = settings.given([notebook], args.files, args.flags, whole_book=False)
    grid = sweeps.read_grid(notebook, args.grid)
    for name, _ in args.flags:
        require(name.rpartition(".")[2] not in grid, f"{name} is given to both -p and --grid")
    return sweeps.sweep(notebook, given, grid, args.out, _options(args))


def _options(args: Namespace) -> "Options":
    from rfcore.publish.runs import Options

    require(args.jobs >= 1, f"--jobs must be at least 1, not {args.jobs}")
    style = args.style or _style_of_manifest(args.files)
    if style:
        _require_style(style)
    if args.scheduler:
        from rfcore.publish.cluster import require_cluster

        require_cluster(args.scheduler)
    return Options(args.jobs, args.scheduler, style, args.force)


def _style_of_manifest(files: list[Path]) -> Path | None:
    """Write out the style that a manifest holds, for as long as this process lives."""
    if not (held := settings.read_style(files)):
        return None
    name, text = held
    folder = tempfile.mkdtemp(prefix="rfcore-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    path = Path(folder, name if re.fullmatch(r"\w[\w. -]{,99}", name) else "style.mplstyle")
    path.write_bytes(text.encode(errors="replace"))
    return path


def _require_style(path: Path) -> None:
    import matplotlib.font_manager

    # matplotlib skips a bad line or a missing font, with only a message in its log.
    complaints = logging.handlers.BufferingHandler(capacity=10**6)
    logging.getLogger("matplotlib").addHandler(complaints)
    try:
        with matplotlib.rc_context(fname=path):
            for family in matplotlib.rcParams["font.family"]:
                font = matplotlib.font_manager.FontProperties(family=[family])
                matplotlib.font_manager.findfont(font)
    except (OSError, ValueError) as error:
        raise ParameterError(f"cannot read the style file {path}: {error}") from error
    finally:
        logging.getLogger("matplotlib").removeHandler(complaints)
    for complaint in complaints.buffer:
        raise ParameterError(complaint.getMessage().strip().partition("\n")[0])
