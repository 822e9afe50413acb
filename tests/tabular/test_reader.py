import numpy as np
import pandas as pd
import pytest

from rfcore import read_table
from rfcore.tabular import files, reader

rng = np.random.default_rng(0)
CLEAN = pd.DataFrame(
    {
        "town": rng.choice(["Köln", "São Paulo", "York; NY, US"], 40),
        "sold": pd.Timestamp("2023-01-01") + pd.to_timedelta(rng.integers(700, size=40), "D"),
        "area": rng.uniform(-500, 3000, 40).round(2),
        "price": rng.integers(900, 2 * 10**6, 40),
    }
)
TEXT = CLEAN.to_csv(index=False, lineterminator="\n")
HEADER, BODY = TEXT.split("\n", 1)


def saved(frame=CLEAN, **options):
    return frame.to_csv(index=False, **options)


def written(form, point=".", group=","):
    def write(value):
        return form.format(value).translate({ord("."): point, ord(","): group})

    return CLEAN.assign(area=CLEAN.area.map(write), price=CLEAN.price.map(write))


@pytest.fixture
def read(tmp_path):
    def read(content, target="price", **options):
        (tmp_path / "t.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(tmp_path / "t.csv", target, **options)

    return read


def treatment(table, name):
    return table.columns.set_index("Column").Treatment[name]


FORMS = {
    "clean": TEXT,
    "semicolons": saved(sep=";"),
    "tabs": saved(sep="\t"),
    "bars": saved(sep="|"),
    "decimal commas": saved(sep=";", decimal=","),
    "quoted decimal commas": saved(decimal=","),
    "thousands commas": saved(written("{:,}")),
    "thousands points": saved(written("{:,}", ",", "."), sep=";"),
    "thousands spaces": saved(written("{:,}", ",", "\xa0"), sep=";"),
    "currency": saved(written("{:,} €")),
    "minus signs": saved(CLEAN.assign(area=CLEAN.area.astype(str).str.replace("-", "−"))),
    "byte-order mark": saved(quoting=1).encode("utf-8-sig"),
    "UTF-16": saved(sep="\t").encode("utf-16"),
    "Windows": saved(lineterminator="\r\n").encode("cp1252"),
    "old Mac": saved(lineterminator="\r"),
    "title": f"House price, by town\n\nExported,price,,\n{TEXT}",
    "sep line": "sep=;\n" + saved(sep=";"),
    "units": f"{HEADER}\n,,sq m,EUR\n{BODY}",
    "empty rows": TEXT.replace("\n", "\n\n,,,\n  \n", 5),
    "header again": TEXT + HEADER,
    "total and note": TEXT + "Total,,12,99999999\nSource: a survey\n",
    "trailing delimiters": TEXT.replace("\n", ",\n"),
    "capitals and spaces": HEADER.upper().replace(",", " , ") + "\n" + BODY,
    "row labels": CLEAN.to_csv(),
    "day first": saved(date_format="%d/%m/%Y"),
    "month first": saved(date_format="%m/%d/%y"),
    "named months": saved(date_format="%d %b %Y"),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_file_as_people_save_it_gives_the_clean_numbers(read, form):
    table = read(FORMS[form])
    days = (CLEAN.sold - pd.Timestamp(0)).dt.days
    np.testing.assert_allclose(table.X, np.c_[pd.get_dummies(CLEAN.town), days, CLEAN.area])
    np.testing.assert_allclose(table.y, CLEAN.price)
    assert table.y.name.lower() == "price" and table.unlabelled.empty


def test_each_column_is_treated_for_what_it_is_and_no_cell_is_quoted(read):
    frame = CLEAN.assign(
        area=["SECRET", "n/a", "inf", *CLEAN.area[3:]],
        patient_id=rng.integers(10**6, size=40),
        ticket=rng.permutation(40) + 7001,
        year=np.arange(1980, 2020),
        remark=[f"SECRET {i}" for i in range(40)],
        same=3.5,
        blank="",
        lift=["yes", "no"] * 20,
        leak=CLEAN.price / 2,
    )
    table = read(saved(pd.concat([frame] * 3)), ignore=["leak"])
    assert list(table.X)[3:] == ["sold", "area", "area is missing", "year", "lift = yes"]
    assert (table.X.area.iloc[:3] == CLEAN.area[3:].median()).all()
    assert treatment(table, "area").startswith("numbers; 9 missing (6 of them unreadable)")
    for name, words in {
        "patient_id": "an identifier",
        "ticket": "an identifier",
        "remark": "free text",
        "same": "constant",
        "blank": "empty",
        "leak": "as asked",
    }.items():
        assert treatment(table, name).startswith("left out") and words in treatment(table, name)
    assert "SECRET" not in table.columns.to_csv()


@pytest.mark.parametrize("mark", ".,")
def test_codes_with_underscores_are_not_numbers(read, mark):
    table = read(saved(CLEAN.assign(term=["2024_1", "2024_2"] * 20)), decimal=mark)
    assert treatment(table, "term").startswith("categories")


@pytest.mark.parametrize("form", ["%d.%m.%Y %H:%M", "%d/%m/%y %H:%M", "%m/%d/%Y %I:%M %p"])
def test_a_date_keeps_its_time_of_day(read, form):
    table = read(saved(CLEAN.assign(sold=CLEAN.sold + pd.Timedelta(hours=18)), date_format=form))
    np.testing.assert_allclose(table.X.sold, read(TEXT).X.sold + 0.75, rtol=1e-12)


def test_rows_with_no_target_are_encoded_for_prediction(read):
    table = read(saved(CLEAN.assign(price=["", "unknown", *CLEAN.price[2:]])))
    assert (list(table.unlabelled.index), len(table.y)) == ([2, 3], 38)
    pd.testing.assert_frame_equal(pd.concat([table.unlabelled, table.X]), read(TEXT).X)


def test_copies_with_serial_numbers_of_their_own_are_still_copies(read):
    people = CLEAN.assign(who=[f"person {i}" for i in range(40)])
    copies = pd.concat([people] * 3).assign(id=range(120), order_no=np.arange(120) ** 2)
    np.testing.assert_array_equal(read(saved(copies)).X, np.tile(read(TEXT).X, (3, 1)))


def test_a_row_and_its_near_copy_share_a_group():
    groups = read_table(pd.concat([CLEAN, CLEAN.round({"area": 1})]), "price").groups()
    assert len(set(groups)) == 40 and (groups[:40] == groups[40:]).all()


def test_categories_survive_in_a_table_with_few_different_rows(read):
    table = read("kind,price\n" + "a,0\na,1\nb,1\nb,2\n" * 10)
    assert table.X["kind = b"].tolist() == [0, 0, 1, 1] * 10


def test_one_word_in_most_rows_leaves_a_column_numeric(read):
    table = read(saved(CLEAN.assign(area=["pending"] * 25 + [*CLEAN.area[25:]])))
    np.testing.assert_allclose(table.X.area.iloc[25:], CLEAN.area[25:])
    table = read(saved(CLEAN.assign(price=["pending"] * 25 + [*CLEAN.price[25:]])))
    assert (len(table.y), len(table.unlabelled)) == (15, 25)


def test_a_column_that_gives_the_target_away_is_pointed_out(read):
    table = read(saved(CLEAN.assign(leak=-np.log(CLEAN.price))))
    assert "copies the target" in treatment(table, "leak")
    assert treatment(table, "area") == "numbers"


def test_a_data_frame_keeps_its_index(read):
    frame = CLEAN.assign(price=CLEAN.price.astype("Int64").mask(CLEAN.index == 1))
    table = read_table(frame.astype({"town": "category"}).set_axis([*"ab"] * 20), "price")
    assert list(table.unlabelled.index) == ["b"] and list(table.y.index[:3]) == [*"aab"]
    np.testing.assert_array_equal(table.X, read(saved(frame)).X)


def test_a_counter_is_kept_if_it_is_the_only_input(read):
    table = read("step,price\n" + "".join(f"{i},{i * i}\n" for i in range(30)))
    assert table.X.step.tolist() == list(range(30))


@pytest.mark.parametrize("name", ["$x_1$", "<b>", "a|b", "_y", "2024", "a, b; c"])
def test_any_name_can_be_the_target(read, name):
    table = read(saved(CLEAN.rename(columns={"price": name})), name)
    assert (table.y.name, table.y.tolist()) == (name, CLEAN.price.tolist())


def test_an_unclear_decimal_mark_is_asked_for(read):
    text = "size;price\n1.234;5\n987;6\n"
    with pytest.raises(ValueError, match="'size' has '1.234' on line 2.*set decimal"):
        read(text)
    assert read(text, decimal=",").X["size"].tolist() == [1234, 987]
    assert read(text, decimal=".").X["size"].tolist() == [1.234, 987]


@pytest.mark.parametrize(
    ("content", "target", "message"),
    [
        (TEXT, "prise", "did you mean 'price'.*columns are 'town', 'sold', 'area', 'price'"),
        ("A title\n" + saved(sep=";", decimal=","), "", "name the target; the columns are 'town',"),
        (TEXT, "town", "'town' must hold numbers"),
        ("a,price\n1,2\n3,2\n", "price", "is constant"),
        ("a,price\n1,2\n1,3\n", "price", "no column is left.*'a' is left out: constant"),
        ("price,price\n1,2\n", "price", "two columns are called 'price'"),
        ("a;price\n1,5;2\n2.5;3\n", "price", "'2.5' on line 3 but '1,5' on line 2"),
        ("a,price\n01/02/2024,2\n03/04/2024,3\n", "price", "day or the month"),
        ("a,price\n24-01-31,2\n23-03-04,3\n24-06-15,4\n", "price", "year comes first or last"),
        ("a,price\n1,2\n1,5,3\n", "price", "line 3 has 3 cells, but the header has 2"),
        ('a,price\n1,2\n2,"3\n4,5\n', "price", "line 3 has a quote out of place"),
        ("a price\n1 2\n", "price", "two columns or more"),
        (HEADER, "price", "no rows"),
        ("", "price", "is empty"),
        (b"PK\3\4\0\0", "price", "not plain text"),
    ],
)
def test_what_cannot_be_read_names_its_cause(read, content, target, message):
    with pytest.raises(ValueError, match=message):
        read(content, target)


@pytest.mark.parametrize(
    ("module", "limit"), [(files, "MOST_BYTES"), (files, "MOST_CELLS"), (reader, "MOST_INPUTS")]
)
def test_a_table_past_a_limit_is_refused(read, monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 3)
    with pytest.raises(ValueError, match="the limit"):
        read(TEXT)


@pytest.mark.parametrize(
    ("cells", "decimal", "values"),
    [
        (["(5%)", "7%-", "9%"], ".", [-0.05, -0.07, 0.09]),
        (["1．234", "2．500", "3,5"], ",", [1234, 2500, 3.5]),
    ],
)
def test_marks_combine(cells, decimal, values):
    table = read_table(pd.DataFrame({"a": cells, "y": [2, 1, 3]}), "y", decimal=decimal)
    assert table.X.a.tolist() == pytest.approx(values)


def test_a_source_of_another_type_is_named():
    with pytest.raises(TypeError, match="source must be a path or a DataFrame"):
        read_table([[1, 2]], "y")


def test_a_large_file_is_told_its_size(tmp_path):
    with (tmp_path / "large.csv").open("wb") as file:
        file.truncate(260 * 10**6)  # a sparse file, which takes no room
    with pytest.raises(ValueError, match="has 260 MB, and the limit is 250 MB"):
        read_table(tmp_path / "large.csv", "y")


def test_the_limit_on_cells_counts_every_column(read, monkeypatch):
    monkeypatch.setattr(files, "MOST_CELLS", 11)
    with pytest.raises(ValueError, match="about 12 cells"):
        read("a,b,price\n1,5,2\n2,4,3\n3,9,5\n")
