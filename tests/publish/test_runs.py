"""`rfcore run` and `rfcore sweep`, through the real command and real kernels."""

import ast
import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import psutil
import pytest

from rfcore.publish import folders, kernel, runs, sources

RUN = "run", "toy.ipynb", "--out", "out", "--jobs", 1


def edit(notebook, old, new):
    text = notebook.read_text("utf-8")
    assert old in text
    notebook.write_text(text.replace(old, new, 1), "utf-8")


def gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_manifest_repeats_its_run_on_any_number_of_cores(shell, toy):
    shell(*RUN, "-p", "seed", 5, "-p", "sizes", "[2, inf]", "-p", "pause", 0.01)
    first = shell.snapshot("out")
    names = {"toy.ipynb", "toy.html", "checks.json", "findings.json", "manifest.json"}
    assert {name.as_posix() for name in first} == names | {
        f"figures/draws.{x}" for x in ("svg", "pdf", "csv")
    }
    manifest = shell.json("out/manifest.json")
    assert (manifest["format"], manifest["seed"], bool(manifest["blas"])) == (1, 5, True)

    shell.env["TOY_PIDS"] = "pids"
    shell("run", toy, "-f", "out/manifest.json", "--out", "again", "--jobs", 2)
    assert len(ast.literal_eval((shell.folder / "pids").read_text("utf-8"))) == 2
    for name, content in shell.snapshot("again").items():
        assert name.name in ("toy.ipynb", "manifest.json") or content == first[name], name


def test_the_cache_follows_the_notebook_the_style_and_the_files(shell, toy):
    shell(*RUN)
    assert "(cached)" in shell(*RUN)
    for other in ("run", "threshold"), ("sweep", toy, "--grid", "seed=1"), ("build",):
        assert "out holds a run of toy" in shell(*other, "--out", "out", status=2)
    (shell.folder / "out/figures/draws.pdf").unlink()
    assert "(cached)" not in shell(*RUN)
    edit(toy, 'draws\\"', 'renamed\\"')
    (shell.folder / "red.mplstyle").write_text("axes.prop_cycle: cycler(color=['fe0102'])")
    shell(*RUN, "--style", "red.mplstyle")
    assert "#fe0102" in (shell.folder / "out/figures/renamed.svg").read_text("utf-8")
    assert not (shell.folder / "out/figures/draws.svg").exists()

    (shell.folder / "red.mplstyle").unlink()
    assert "(cached)" in shell(*RUN, "-f", "out/manifest.json")
    shell("run", toy, "-f", "out/manifest.json", "--out", "again", "--jobs", 1)
    figure = Path("figures/renamed.svg")
    assert shell.snapshot("again")[figure] == shell.snapshot("out")[figure]
    assert shell.json("again/manifest.json")["style"] == "red.mplstyle"


def test_the_key_covers_parameters_source_style_and_versions(toy, tmp_path, monkeypatch):
    package = shutil.copytree(runs.PACKAGE, tmp_path / "package")
    monkeypatch.setattr(runs, "PACKAGE", package)
    monkeypatch.setattr(runs, "source_hash", runs.source_hash.__wrapped__)
    notebook, style = sources.read_notebook(toy), tmp_path / "style"

    def key(seed=0, **options):
        return runs.cache_key(notebook, {"seed": seed}, runs.Options(**options))

    keys = [key(), key(seed=1)]
    (package / "publish" / "cli.py").write_text("")
    assert key(jobs=5, scheduler="elsewhere") == keys[0]
    (package / "features" / "maps.py").write_text("")
    keys.append(key())
    for text in "ab":
        style.write_text(text)
        keys.append(key(style=style))
    monkeypatch.setattr(runs, "versions", lambda: {"numpy": "0"})
    assert len({*keys, key()}) == 6


def test_no_failure_harms_the_last_good_run(shell, toy):
    shell(*RUN)
    (shell.folder / "out/notes.txt").write_text("mine")
    good = shell.snapshot("out")
    for fault, message in {
        "check": "toy: failed checks: Toy Lemma: the variance",
        "crash": "ZeroDivisionError",
        "die": "the kernel died",
    }.items():
        assert message in shell(*RUN, "-p", "fault", fault, status=1)
        assert shell.snapshot("out") == good
        assert fault in (shell.folder / "out/failed/toy.ipynb").read_text("utf-8")
    shell(*RUN, "-p", "seed", 1)
    assert not (shell.folder / "out/failed").exists()
    assert (shell.folder / "out/notes.txt").read_text("utf-8") == "mine"


def test_a_full_disk_keeps_the_last_good_run(shell, toy):
    resource = pytest.importorskip("resource")
    shell(*RUN)
    good = shell.snapshot("out")

    def no_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (12_000, 12_000))

    output = shell(*RUN, "-p", "seed", 1, status=1, preexec_fn=no_room)
    assert "File too large" in output
    assert "Traceback" not in output
    assert shell.snapshot("out") == good


@pytest.mark.parametrize("sign", ["SIGINT", "SIGKILL"])
def test_an_interrupted_run_leaves_no_process_and_the_next_one_works(shell, toy, sign):
    if sign == "SIGINT" and os.name == "nt":
        pytest.skip("Windows cannot send Ctrl-C to one process")
    shell(*RUN)
    good, shell.env["TOY_STARTED"] = shell.snapshot("out"), "started"
    process = shell.start(*RUN, "-p", "pause", 60, "--jobs", 2)
    shell.wait_until(lambda: len(psutil.Process(process.pid).children(recursive=True)) >= 5)
    children = psutil.Process(process.pid).children(recursive=True)  # a kernel and its workers
    process.send_signal(getattr(signal, sign, signal.SIGTERM))
    assert process.wait(60) != 0
    shell.wait_until(lambda: all(map(gone, children)))
    assert shell.snapshot("out") == good
    shell(*RUN, "-p", "seed", 1)


def test_two_runs_at_once_leave_one_of_them_whole(shell, toy):
    processes = [shell.start(*RUN, "-p", "scale", scale) for scale in (1, 2)]
    outputs = [process.communicate()[0] for process in processes]
    assert [process.returncode for process in processes] == [0, 0], outputs
    scale = shell.json("out/manifest.json")["parameters"]["scale"]
    assert shell.json("out/checks.json")[0]["expected"] == scale**2


def test_a_users_kernelspec_and_modules_are_ignored(shell, toy):
    spec = shell.folder / "jupyter/kernels/python3/kernel.json"
    spec.parent.mkdir(parents=True)
    spec.write_text(json.dumps({"argv": ["false"], "display_name": "x", "language": "python"}))
    (shell.folder / "seaborn.py").write_text("raise SystemExit")
    (shell.folder / "startup.py").write_text("import math; math.sqrt = None; open('ran', 'w')")
    shell.env["JUPYTER_PATH"] = str(shell.folder / "jupyter")
    shell.env |= {"PYTHONSTARTUP": "startup.py", "PYTHONOPTIMIZE": "2", "MPLBACKEND": "Qt4Agg"}
    edit(toy, "import math, os", "import sys; 1 / (not sys.flags.optimize); import math, os")
    assert "2 passed" in shell(*RUN)
    assert not (shell.folder / "ran").exists()


def test_no_stray_module_reaches_a_chapter_of_the_book_or_its_workers(shell):
    for name in "seaborn", "numpy", "cloudpickle", "random", "yaml":
        (shell.folder / f"{name}.py").write_text("raise SystemExit(5)")
    shell.env["HOME"] = str(shell.folder)  # so that matplotlib first has to list the fonts
    run = "run", "threshold", "-p", "trials", 3, "-p", "N", 16, "--jobs", 2
    shell(*run)
    assert "(cached)" in shell(*run)


def test_odd_folders_and_text_are_no_obstacle(shell, toy):
    temporary = shell.folder / ("t" * 90)
    temporary.mkdir()
    shell.env |= {"TMPDIR": str(temporary), "MPLBACKEND": "Qt4Agg"}
    edit(toy, "split: bool", "margin: str = 'a'\\nsplit: bool")
    grid = "margin=007,no,1e3,$^$"
    shell("sweep", toy, "--out", "res{1}", "--grid", grid, "-p", "trials", 3, "--jobs", 1)
    table = pd.read_csv(shell.folder / "res{1}/sweep.csv", dtype=str).drop_duplicates("folder")
    assert table["parameter.margin"].tolist() == ["007", "no", "1e3", "$^$"]
    assert "margin" in table
    folder = shell.folder / "res{1}" / table.folder[0]
    assert runs.read(folder, "manifest")["parameters"]["margin"] == "007"

    shell("run", folder / "toy.ipynb", "-p", "seed", 4, "--out", "again", "--jobs", 1)
    wanted = {"seed": 4, "trials": 3, "margin": "007"}  # an executed notebook keeps its values
    assert wanted.items() <= shell.json("again/manifest.json")["parameters"].items()


def test_an_unknown_magic_is_named(shell, toy):
    edit(toy, "import math, os", "%nonesuch\\nimport math, os")
    assert "UsageError: Line magic function `%nonesuch` not found" in shell(*RUN, status=1)


def test_a_kernel_and_its_workers_die_without_process_groups():
    sleep = [sys.executable, "-c", "import time; print(flush=True); time.sleep(60)"]
    command = [sys.executable, "-c", f"import subprocess; subprocess.run({sleep})"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as top:
        top.stdout.readline()
        manager = kernel._Kernel()
        manager.process = psutil.Process(top.pid)
        manager.kill()
        assert top.wait(20) != 0
        assert top.communicate(timeout=20)[0] == b""  # the child has let go of the pipe


def test_install_never_overwrites_what_it_did_not_write(tmp_path):
    def install(**files):
        with folders.claim(tmp_path) as scratch:
            for name, text in files.items():
                (scratch / name).write_text(text)
            folders.install(scratch, tmp_path, "a test", "key")

    install(a="1", b="1")
    (tmp_path / "a").write_text("edited")
    (tmp_path / "c").write_text("mine")
    with pytest.raises(ValueError, match="c is in the way"):
        install(a="2", c="2")
    install(a="2")
    found = {path.name: path.read_text("utf-8") for path in tmp_path.iterdir() if path.is_file()}
    assert found == {"a": "2", "a.edited-1": "edited", "c": "mine"}


def test_a_death_among_the_renames_is_mended_by_the_next_run(tmp_path, monkeypatch):
    def install(text):
        with folders.claim(tmp_path) as scratch:
            for name in "ab":
                (scratch / name).write_text(text)
            folders.install(scratch, tmp_path, "a test", text)

    install("old")
    replace, budget = Path.replace, iter(range(2))  # the record, then one file
    with monkeypatch.context() as patch, pytest.raises(StopIteration):
        patch.setattr(Path, "replace", lambda *paths: (next(budget), replace(*paths)))
        install("new")
    assert not folders.is_current(tmp_path, "old")
    install("new")
    assert folders.is_current(tmp_path, "new")
    assert sorted(path.name for path in tmp_path.iterdir()) == [".rfcore", "a", "b"]


def test_a_sweep_survives_a_bad_point_and_resumes(shell, toy):
    sweep = "sweep", toy, "--out", "out", "--grid"
    shell(*sweep, "scale=1")
    output = shell(*sweep, "scale=1,2", "fault=sound,crash", status=1)
    assert output.count("(cached)") == 1
    table = pd.read_csv(shell.folder / "out/sweep.csv")
    assert table.outcome.value_counts().to_dict() == {"passed": 4, "crashed": 2}
    assert table[table.kind == "check"][["scale", "expected"]].values.tolist() == [[1, 1], [2, 4]]
    assert "Toy Lemma: the variance" in (shell.folder / "out/sweep.svg").read_text("utf-8")


def test_a_sweep_whose_notebook_refuses_its_input_has_the_status_of_bad_input(shell, toy):
    edit(toy, "1 / (fault", "require(scale < 2, 'too wide') or 1 / (fault")
    assert "refused: too wide" in shell("sweep", toy, "--grid", "scale=1,2", status=2)


def test_a_new_stylesheet_outdates_a_page_but_not_the_runs_of_a_build(toy, tmp_path, monkeypatch):
    def keys():
        notebook = sources.read_notebook(toy)
        return [runs.cache_key(notebook, {}, runs.Options(page=page)) for page in (True, False)]

    before = keys()
    (tmp_path / "new.css").write_text("p { color: red }")
    monkeypatch.setattr(runs, "STYLESHEET", tmp_path / "new.css")
    assert [old == new for old, new in zip(before, keys(), strict=True)] == [False, True]


def test_copy_makes_a_book_source_and_overwrites_nothing(shell):
    shell("copy", "mine")
    assert sources.chapter_paths(shell.folder / "mine")["threshold"].exists()
    assert "exists" in shell("copy", "mine", status=2)


def test_bare_papermill_keeps_text_and_never_drops_its_values(shell, toy):
    shell.env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{shell.env['PATH']}"
    edit(toy, "split: bool", "a = 'x'\\nb = 'x'\\nc = 'x'\\nsplit: bool")
    edit(toy, "chapter = Chapter()", "chapter = Chapter(); print('<', a, b, c, '>')")
    flags = "-p", "a", "007", "-p", "b", "1e3", "-p", "c", "null", "-p", "trials", 3
    assert "< 007 1e3 null >" in shell(toy, "out.ipynb", "--log-output", *flags, module="papermill")
    edit(toy, '"parameters"', '"untagged"')
    assert "the tag 'parameters'" in shell(toy, "out.ipynb", *flags, module="papermill", status=1)
