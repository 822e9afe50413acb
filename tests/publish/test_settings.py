import json
import subprocess
import sys
from pathlib import Path

import pytest

from rfcore.publish import cli, settings, sources

CLEAN = "seed: 3  # γ\ntoy:\n  scale: 1e-3\n  sizes: [1, inf]\n  split: false\n"
ALIASES = "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i},' * 9}]\n" for i in range(9))
OVERSIZE = [
    ("sizes: " + "[" * 400 + "]" * 400, "nested at most 10 deep"),
    ("[" * 100_000, "at most 10 deep"),
    ("a0: &a0 1\n" + ALIASES, "aliases included"),
    ("".join(f"{i}:\n" for i in range(30_000)), "10000 names and values"),
    ("#" * 300_000, "the limit is 256 KiB"),
    ("seed: 1" + "0" * 400, "100 digits"),
]


def values(toy, content, *flags, whole_book=False):
    notebook, file = sources.read_notebook(toy), toy.with_name("p.yml")
    file.write_bytes(content)
    return notebook.resolve(settings.given([notebook], [file], flags, whole_book=whole_book)[0])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(toy, encoding):
    found = values(toy, CLEAN.replace("\n", "\r\n").encode(encoding))
    wanted = {"seed": 3, "scale": 0.001, "sizes": [1, float("inf")], "split": False}
    assert wanted.items() <= found.items()


def test_flags_win_over_files_and_sections_over_the_top_level(toy):
    content = b"seed: 1\ntrials: 5\ntoy: {seed: 2, trials: 6, scale: 3}"
    found = values(toy, content, ("trials", "7"), ("toy.scale", "4"), whole_book=True)
    assert (found["seed"], found["trials"], found["scale"]) == (2, 7, 4)


@pytest.mark.parametrize(
    "words, content, message",
    [
        ("run underparametrized", None, "did you mean 'underparameterized'"),
        ("run missing.ipynb", None, "cannot read missing.ipynb"),
        ("run toy.ipynb -p scael 1", None, "did you mean 'scale'"),
        ("run toy.ipynb -p scale -1e-3", None, "scale must be a number > 0"),
        ("run toy.ipynb -p scale 200", None, "toy: scale must be under 100"),
        ("run toy.ipynb -p trials 1e9", None, "the limit is 4 GiB"),
        ("run toy.ipynb -p seed 1 -p seed 2", None, "seed is given twice"),
        ("run toy.ipynb -p threshold.seed 1", None, "the chapter to run is toy"),
        ("run toy.ipynb --jobs 0", None, "--jobs must be at least 1"),
        ("run toy.ipynb --out toy.ipynb", None, "toy.ipynb is in the way"),
        ("run toy.ipynb --out .", None, "toy.ipynb is in the way"),
        ("run toy.ipynb -f missing.yml", None, "cannot read missing.yml"),
        ("run toy.ipynb -f p.yml", b"seed: 1\nseed: 2", "line 2: seed is repeated"),
        ("run toy.ipynb -f p.yml", b"toy:\n\tseed: 1", "use plain spaces"),
        ("run toy.ipynb -f p.yml", "seed:\xa01\ntrials: 2".encode(), "no-break"),
        ("run toy.ipynb -f p.yml", b"sizes: [1, 2\n", "p.yml, line 2"),
        ("run toy.ipynb -f p.yml", b"seed = 1", "'name: value'"),
        ("run toy.ipynb -f p.yml", b"seed: 1 # \xe9", "save it as UTF-8"),
        ("run toy.ipynb -f p.yml", b"threshold: {seed: 1}", "none for toy"),
        ("run toy.ipynb -f p.yml", b"{format: 9, chapter: toy, parameters: {}}", "has format 9"),
        ("run toy.ipynb --style p.yml", b"lines.linewidht: 3", "lines.linewidht"),
        ("run toy.ipynb --style p.yml", b"font.family: No Such Font", "No Such Font"),
        ("run toy.ipynb --style missing", None, "cannot read the style file"),
        ("run toy.ipynb -p trials 10**400", None, "write numbers like 1000, 1e3"),
        ("run toy.ipynb -f p.yml", b"sizes: &a [*a]", "contains itself"),
        ("run toy.ipynb -f p.yml", b"[1]: 2", "a name must be plain text"),
        ("run toy.ipynb -f p.yml", b'seed: "\\UFFFFFFFF"', "names no character"),
        *[
            pytest.param("run toy.ipynb -f p.yml", content.encode(), message, id=message)
            for content, message in OVERSIZE
        ],
        ("build -p eta 0.1", None, "as in underparameterized.eta"),
        ("build -f p.yml", b"treshold: {N: 5}", "did you mean 'threshold'"),
        ("build -p threshold.seeds 5", None, "did you mean 'seed'"),
        ("build --repository javascript:x", None, "the repository must look like"),
        ("sweep toy.ipynb --grid scale", None, "NAME=V1,V2"),
        ("sweep toy.ipynb --grid scale=1,1.0", None, "repeats a value"),
        ("sweep toy.ipynb --grid scale=1,200", None, "scale must be under 100"),
        ("sweep toy.ipynb --grid scale=1 -p scale 2", None, "both -p and --grid"),
    ],
)
def test_bad_input_gives_status_2_before_any_work(
    toy, monkeypatch, capsys, words, content, message
):
    monkeypatch.chdir(toy.parent)
    if content:
        toy.with_name("p.yml").write_bytes(content)
    before = set(toy.parent.iterdir())
    assert cli.main(words.split()) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert set(toy.parent.iterdir()) == before


def test_list_shows_name_default_meaning_and_type(shell, toy):
    assert "scale = 1.0\n    standard deviation\n    type: a number > 0" in shell("list", toy)
    assert "More samples than features" in shell("list")


def test_list_survives_a_stream_without_greek_letters(shell):
    shell.env["PYTHONIOENCODING"] = "cp1252"
    assert "\\u03b3" in shell("list", "threshold", errors="replace")


def test_aliases_within_the_limits_work(toy):
    assert values(toy, b"seed: &n 7\ntrials: *n")["trials"] == 7


@pytest.mark.parametrize("text", ["2024", "007", "no", "1e3", "null", "\N{GRINNING FACE}"])
def test_text_is_read_as_typed_from_flags_files_and_manifests(toy, text):
    lines = "tag: str = 'a'\\nmaybe: str | None = None\\nsplit: bool"
    toy.write_text(toy.read_text("utf-8").replace("split: bool", lines), "utf-8")
    assert values(toy, b"", ("tag", text))["tag"] == text
    wanted = {"tag": text, "maybe": text}
    assert wanted.items() <= values(toy, f"tag: {text}\nmaybe: '{text}'".encode()).items()
    manifest = {"format": 1, "chapter": "toy", "parameters": wanted}
    assert wanted.items() <= values(toy, json.dumps(manifest).encode()).items()


def test_the_command_line_starts_without_numpy():
    code = "from rfcore.publish.cli import main; main(['list']); import sys; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "yaml" in modules
    assert "numpy" not in modules


@pytest.mark.parametrize(
    "line", Path(__file__).with_name("format1.jsonl").read_text("utf-8").splitlines()
)
def test_manifests_of_format_1_still_open_whole(tmp_path, line):
    stored, file = json.loads(line), tmp_path / "manifest.json"
    file.write_text(line)
    notebook = sources.find_notebook(stored["chapter"])
    found = notebook.resolve(settings.given([notebook], [file], [], whole_book=False)[0])
    assert stored["parameters"].items() <= found.items()


def test_an_unknown_name_lists_each_choice_once(toy):
    with pytest.raises(ValueError, match="choose from seed, trials, scale, sizes,"):
        values(toy, b"", ("zzz", "1"))
