"""The ``rfcore`` command."""

import argparse
import io
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from rfcore.errors import ParameterError


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command. The status is 0 if done, 1 if a run failed and 2 for bad input."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # whose encoding may have no Greek letters
            stream.reconfigure(errors="backslashreplace")
    os.environ["MPLBACKEND"] = "agg"  # figures go to files alone
    os.environ["PYTHONSAFEPATH"] = "1"  # or a worker would import from the working folder
    # jsonschema loads this if JupyterLab has brought it: a second, for a check no notebook needs.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    args = _parser().parse_args(arguments)
    from rfcore.publish import commands  # after parsing, so that --help is instant

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return getattr(commands, args.handler)(args) or 0
    except BrokenPipeError:  # as in `rfcore list | head`
        return 1
    except (ParameterError, OSError) as error:
        print(f"rfcore: {error}", file=sys.stderr)
        return 2 if isinstance(error, ParameterError) else 1
    except KeyboardInterrupt:
        print("rfcore: interrupted; finished runs are kept", file=sys.stderr)
        return 130


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        if message.startswith(("argument -p", "unrecognized")):
            message += '; set a parameter as in -p trials 50, or -p widths "[10, 20]"'
        super().error(message)

    def _parse_optional(self, text: str):  # type: ignore[no-untyped-def]
        """Take ``-1e-3`` and ``-inf`` for values, as argparse takes ``-1``."""
        is_value = text[:1] == "-" and (text[1:2].isdigit() or text[1:2] == "." or text == "-inf")
        return None if is_value else super()._parse_optional(text)


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="rfcore", description="Run the book's chapters, and build the book.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    chapter = "a name from `rfcore list`, or the path of a notebook"

    def command(name: str, handler: str, summary: str) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        sub.set_defaults(handler=handler)
        return sub

    sub = command("list", "list_chapters", "list the chapters, or one chapter's parameters")
    sub.add_argument("chapter", nargs="?", metavar="CHAPTER", help=chapter)

    sub = command("run", "run", "run one chapter into a run folder")
    sub.add_argument("chapter", metavar="CHAPTER", help=chapter)
    _add_run_options(sub, "runs/CHAPTER-HASH")

    sub = command("build", "build", "run every chapter, and write the book to DIR/html")
    _add_run_options(sub, "_build")
    add = sub.add_argument
    add("--source", type=Path, metavar="DIR", help="build a copy made by `rfcore copy`")
    add("--repository", metavar="URL", help="the book's GitHub repository, for Binder and Colab")
    add("--pdf", action="store_true", help="also write DIR/rfcore.pdf; needs Chromium or Chrome")

    sub = command("sweep", "sweep", "run one chapter at each point of a grid")
    sub.add_argument("chapter", metavar="CHAPTER", help=chapter)
    grid = "a parameter and its values; give several for their product"
    sub.add_argument(
        "--grid", nargs="+", action="extend", required=True, metavar="NAME=V1,V2", help=grid
    )
    _add_run_options(sub, "runs/CHAPTER-sweep-HASH")

    sub = command("figure", "figure", "draw a figure of a finished run again, with no rerun")
    add = sub.add_argument
    add("run", type=Path, metavar="RUN", help="a run folder")
    add("name", metavar="NAME", help="a figure in it, such as cs-2.1")
    add("--width", type=float, metavar="INCHES", help="the width (default: the style's)")
    add("--style", type=Path, metavar="FILE", help="a matplotlib style file (default: the run's)")
    add("--out", type=Path, metavar="FILE", help="a .pdf, .svg, .png or .eps (default: NAME.pdf)")

    sub = command("new", "new", "write a short chapter of your own, which runs as it is")
    sub.add_argument("name", metavar="NAME", help="it is written to NAME.ipynb")

    sub = command("copy", "copy", "copy the notebooks and pages out for editing")
    sub.add_argument("folder", type=Path, metavar="DIR", help="where to put them")
    return parser


def _add_run_options(parser: argparse.ArgumentParser, out: str) -> None:
    add = parser.add_argument
    value = "set a parameter; `build` takes seed, trials and CHAPTER.NAME"
    add("-p", dest="flags", nargs=2, action="append", metavar=("NAME", "VALUE"), help=value)
    file = "a YAML file of parameters, or a run's manifest.json"
    add("-f", dest="files", type=Path, action="append", metavar="FILE", help=file)
    add("--out", type=Path, metavar="DIR", help=f"the output folder (default: {out})")
    add("--jobs", type=int, default=_cores(), metavar="N", help="cores to use (default: all)")
    add("--scheduler", metavar="ADDRESS", help="send the trials to this dask cluster")
    add("--style", type=Path, metavar="FILE", help="a matplotlib style file for the figures")
    add("--force", action="store_true", help="run even what is cached")
    parser.set_defaults(flags=[], files=[])


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
