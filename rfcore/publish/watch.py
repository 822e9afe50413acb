"""Log what a run takes from outside: files, listings, modules and environment variables.

The runner copies this file into a private folder as ``sitecustomize.py``, so that it starts in the
kernel and in every Python process under it. So it may import the standard library alone.
"""

import contextlib
import functools
import gc
import importlib.util
import json
import os
import re
import stat
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import FrameType
from typing import Any

# What these do for their own ends, such as listing fonts or counting cores, is no input of a run.
KNOWN = {"rfcore", "numpy", "scipy", "pandas", "matplotlib", "seaborn", "sklearn", "cvxpy"}
KNOWN |= {"joblib", "threadpoolctl", "pydantic", "dask", "distributed"}
_HELPERS = ("platform", "ctypes.util", "multiprocessing", "uuid")
_HOUSEKEEPERS = (
    *("importlib.metadata", "importlib_metadata", "threadpoolctl", "joblib.disk"),
    *("joblib._memmapping_reducer", "joblib.externals.loky.backend.resource_tracker"),
)
_NATIVE_READERS = ("scipy.io._fast_matrix_market._fmm_core",)
_PROGRAMS = {"subprocess.Popen", "os.system", "os.exec", "os.spawn", "os.posix_spawn"}
_PROGRAMS |= {"os.forkpty", "os.startfile"}
_EVENTS = _PROGRAMS | {"open", "import", "os.mkdir", "os.rename", "os.listdir", "os.scandir"}
_EVENTS |= {"sqlite3.connect", "ctypes.dlopen", "socket.connect", "urllib.Request"}
_INSTALLED = re.compile(r"[/\\](?:site|dist)-packages[/\\]")
_TOP_MODULE = re.compile(_INSTALLED.pattern + r"\w+([/\\]__init__)?\.py$")
_HERE = os.path.dirname(__file__)
_stat = os.stat

_state = threading.local()
_logged: set[str] = set()
_settings: dict[str, Any] = {}  # the folders "cwd", "scratch" and "beside"


def is_installed(path: str) -> bool:
    """Say whether a file belongs to an installed package."""
    return bool(_INSTALLED.search(path))


def signature(path: str) -> str:
    """Describe what is at ``path``. For a file, the description changes with every write."""
    try:
        found = _stat(path)
    except (OSError, ValueError):
        return "missing"
    if stat.S_ISREG(found.st_mode):
        return f"file {found.st_size} {found.st_mtime_ns} {found.st_ctime_ns}"
    return "pipe" if stat.S_ISFIFO(found.st_mode) else "present"


def listing(path: str) -> str:
    """Return the names in a folder."""
    try:
        return "/".join(sorted(set(os.listdir(path)) - {"__pycache__"}))
    except (OSError, ValueError):
        return "/missing"


def origin(query: str) -> str:
    """Return the file that an import finds, given its name and search path in JSON."""
    name, *folders = json.loads(query)
    spec = PathFinder.find_spec(name, folders)
    return str(spec and (spec.origin or "a folder"))


def import_beside() -> None:
    """Put the notebook's folder where Jupyter does: after Python's own, before the packages."""
    if _settings["beside"]:
        installed = (i for i, entry in enumerate(sys.path) if is_installed(entry + os.sep))
        sys.path.insert(next(installed, len(sys.path)), _settings["beside"])


def _log(kind: str, name: str, seen: str = "") -> None:
    entry = json.dumps([kind, name, seen])
    if entry not in _logged:
        _logged.add(entry)
        with open(os.path.join(_HERE, f"{os.getpid()}.log"), "a", encoding="ascii") as log:
            log.write(f"[{time.time_ns()}, {entry}]\n")


def _frames() -> Iterator[tuple[str, FrameType]]:
    """Yield each caller's module and frame, from the innermost outwards."""
    frame: FrameType | None = sys._getframe()
    while frame:
        if frame.f_globals is not globals():
            yield str(frame.f_globals.get("__name__")), frame
        frame = frame.f_back


def _is_own(module: str, frame: FrameType) -> bool:
    package = module.partition(".")[0]
    is_library = package in KNOWN or package in sys.stdlib_module_names
    return not is_library and not is_installed(frame.f_code.co_filename)


def _asked(*, otherwise: bool = False) -> bool:
    """Say whether the notebook is behind this event, and not a known library for its own ends."""
    for module, frame in _frames():
        is_reader = module.startswith("pandas.io.") and frame.f_code.co_name.startswith("read")
        if is_reader or _is_own(module, frame):
            return True
        if module.startswith(("pandas.io.", "pandas.compat.")) and not _is_loading(frame):
            continue
        if module.partition(".")[0] in KNOWN or module.startswith(_HELPERS):
            return False
    return otherwise


def _is_loading(frame: FrameType) -> bool:
    return frame.f_code.co_name == "<module>"


def _is_housekeeping(*, otherwise: bool = False) -> bool:
    """Say whether a file is touched only to find a module, or for a library's own upkeep."""
    for module, frame in _frames():
        if _is_own(module, frame):
            return False
        sets_up = module.partition(".")[0] in KNOWN and _is_loading(frame)
        if sets_up or module.startswith(_HOUSEKEEPERS):
            return True
    return otherwise


def _name(path: Any) -> str | None:
    """Return the name under which to log a path, or None if it is no input."""
    if not isinstance(path, (str, bytes, os.PathLike)):
        return None
    name = os.fsdecode(path)
    full = os.path.join(os.getcwd(), name)
    is_standard = full.startswith(os.path.dirname(os.__file__)) and not is_installed(full)
    private = (_HERE + os.sep, _settings["scratch"] + os.sep, "/proc/", "/sys/")
    if is_standard or (os.path.normpath(full) + os.sep).startswith(private):
        return None
    return name if os.getcwd() == _settings["cwd"] else full


def _read(path: Any) -> None:
    if (name := _name(path)) and not _is_housekeeping():
        _log("file", name, signature(name))


def _probed(path: Any, *_: Any) -> None:
    if (name := _name(path)) and not _is_housekeeping(otherwise=True):
        _log("file", name, signature(name))


def _loaded(path: str) -> None:
    """Log a module's file. One file stands for a package that only a known library uses."""
    with contextlib.suppress(ValueError):
        path = importlib.util.source_from_cache(path)
    if (name := _name(path)) and (not is_installed(name) or _TOP_MODULE.search(name) or _asked()):
        _log("file", name, signature(name))


def _made(path: Any) -> None:
    if name := _name(path):
        _log("made", name)


def _on_event(event: str, arguments: tuple[Any, ...]) -> None:
    by_import = next(_frames(), [""])[0].startswith(("importlib._bootstrap", "_frozen_importlib"))
    if event == "open":
        path, _, flags = arguments
        if by_import:
            if not flags & os.O_WRONLY:
                _loaded(path)
        elif flags & (os.O_TRUNC | os.O_EXCL):
            _made(path)
        elif not flags & os.O_WRONLY:
            _read(path)
    elif event == "os.mkdir" and signature(arguments[0]) == "missing" and not by_import:
        _made(arguments[0])
    elif event in ("os.listdir", "os.scandir") and not by_import:
        if (name := _name(arguments[0] or ".")) and not _is_housekeeping(otherwise=True):
            _log("folder", name, listing(name))
    elif event == "os.rename" and not by_import:
        _read(arguments[0])
        _made(arguments[1])
    elif event == "sqlite3.connect":
        database = os.fsdecode(arguments[0])
        if database.startswith("file:"):
            _log("unseen", "opens a database")
        _read(database)
        _read(f"{database}-wal")
    elif event == "import" and arguments[0].partition(".")[0] not in sys.stdlib_module_names:
        _loaded(arguments[1])
        if arguments[0] in _NATIVE_READERS or _asked():
            _log("unseen", f"uses the compiled module {arguments[0]}")
    elif event == "ctypes.dlopen" and arguments[0] not in (None, "kernel32") and _asked():
        _log("unseen", "loads a compiled library")
    elif event in _PROGRAMS and _asked(otherwise=True):
        _log("unseen", "starts another program")
    elif event == "urllib.Request" or (event == "socket.connect" and _asked()):
        _log("unseen", "uses the network")


def _on_variable(name: object) -> None:
    if isinstance(name, (str, bytes)) and _asked():
        _log("variable", os.fsdecode(name))


def _on_variables() -> None:
    if _asked():
        _log("unseen", "reads the whole environment")


def _on_import(name: str, path: Sequence[str] | None) -> None:
    if name.partition(".")[0] not in KNOWN | sys.stdlib_module_names and _asked():
        folders = [folder for folder in (sys.path if path is None else path) if folder != _HERE]
        query = json.dumps([name.rpartition(".")[2], *map(str, folders)])
        _log("module", query, origin(query))


def _observe(observer: Callable[..., None], *arguments: Any) -> None:
    """Call an observer, whose own actions go unlogged and whose failure only forbids reuse."""
    if not getattr(_state, "busy", False):
        _state.busy = True
        try:
            observer(*arguments)
        except Exception:  # such as a full disk
            with contextlib.suppress(OSError):
                os.remove(os.path.join(_HERE, "complete"))
        finally:
            _state.busy = False


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event in _EVENTS and (event != "import" or arguments[1]):
        _observe(_on_event, event, arguments)


def _wrap(owner: Any, name: str, observer: Callable[..., None]) -> None:
    """Observe a function that raises no audit event."""
    original = getattr(owner, name)

    @functools.wraps(original)
    def wrapper(*arguments: Any, **options: Any) -> Any:
        _observe(observer, *arguments, *options.values())
        return original(*arguments, **options)

    wrapper.__module__, wrapper.__qualname__ = owner.__name__, name  # so that it still pickles
    setattr(owner, name, wrapper)
    for able in (os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks):
        if original in able:
            able.add(wrapper)


class _Finder:
    """Sees each import, and keeps a stray file from standing in for a known library."""

    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: Any = None) -> ModuleSpec | None:
        is_worker = re.search("joblib|multiprocessing", " ".join(sys.orig_argv[1:5]))
        if is_worker and sys.path[0] in ("", _settings["cwd"]):
            del sys.path[0]
        _observe(_on_import, name, path)
        if name in KNOWN and _settings["beside"] in sys.path:
            spec = PathFinder.find_spec(name, [p for p in sys.path if p != _settings["beside"]])
            return spec if spec and spec.loader else None
        return None


def _start() -> None:
    gc.set_threshold(50_000)  # or the collector searches the libraries again and again as they load
    if "ipykernel_launcher" in sys.orig_argv:  # a run has no debugger, which is slow to load
        sys.modules["debugpy"] = None  # type: ignore[assignment]
    with open(os.path.join(_HERE, "settings.json"), encoding="ascii") as file:
        _settings.update(json.load(file))
    for name in ("stat", "lstat", "access"):
        _wrap(os, name, _probed)
    for name in ("exists", "isfile", "isdir"):  # which on Windows do not call os.stat
        _wrap(os.path, name, _probed)
    _wrap(type(os.environ), "__getitem__", lambda _, name: _on_variable(name))
    _wrap(type(os.environ), "__iter__", lambda _: _on_variables())
    sys.meta_path.insert(0, _Finder)
    sys.addaudithook(_audit)
    hidden = PathFinder.find_spec(__name__, [entry for entry in sys.path if entry != _HERE])
    if hidden and hidden.loader:  # the installation's own sitecustomize
        hidden.loader.exec_module(importlib.util.module_from_spec(hidden))


if __name__ == "sitecustomize":
    _start()
