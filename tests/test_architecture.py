"""Imports go down the table in the guide's page on the architecture."""

import re

from rfcore.paths import BUNDLED, PACKAGE


def test_no_folder_imports_from_one_above_it():
    page = (BUNDLED / "book/guide/architecture.md").read_text("utf-8")
    folders = re.findall(r"^\| `rfcore/(\w+)` ", page, re.MULTILINE)
    assert set(folders) == {path.parent.name for path in PACKAGE.glob("*/__init__.py")}
    for place, pattern in enumerate([*(f"{folder}/**/*.py" for folder in folders), "[a-z]*.py"]):
        for file in PACKAGE.glob(pattern):
            used = re.findall(r"(?:from|import) rfcore\.(\w+)", file.read_text("utf-8"))
            assert set(used).isdisjoint(folders[:place]), file


def test_the_command_line_imports_no_mathematics():
    for file in PACKAGE.glob("publish/*.py"):
        assert not re.search(r"rfcore\.(features|twolayer|tabular)", file.read_text("utf-8")), file
