"""A figure is a function of its table, and the table is what is drawn."""

import io

import numpy as np
import pandas as pd
import pytest
from fontTools.ttLib import TTFont
from matplotlib.figure import Figure
from pypdf import PdfReader
from scipy import stats

from rfcore.chapter import LINE, Panel
from rfcore.figures import export, fitting
from rfcore.figures.drawing import draw
from rfcore.figures.style import use_style
from rfcore.figures.tables import Plot, tabulate

RNG = np.random.default_rng(0)
GRID = pd.MultiIndex.from_product([range(50), [1, 2, 4], [3, 20]], names=["trial", "N", "d"])
FOUND = GRID.to_frame().drop(columns="trial").droplevel(["N", "d"])
FOUND["base"] = RNG.exponential(size=len(FOUND)) + 1
FOUND["risk"] = FOUND.base * FOUND.N**FOUND.d + RNG.uniform(size=len(FOUND))
LOW = FOUND[FOUND.d == 3]


@pytest.fixture(autouse=True)
def style():
    use_style(None)


def table_of(panel, sliders=None):
    return tabulate([panel], sliders or {})[0].table


def test_bars_are_two_standard_errors_and_shading_is_the_middle_90_percent():
    at_two = LOW.risk[LOW.N == 2].to_numpy()
    bars = table_of(Panel(LOW, "N").line("risk")).iloc[1]
    assert (bars.y, bars.high - bars.y) == pytest.approx((at_two.mean(), 2 * stats.sem(at_two)))
    shade = table_of(Panel(LOW, "N").line("risk", centre="median")).iloc[1]
    assert [shade.low, shade.y, shade.high] == pytest.approx(np.quantile(at_two, [0.05, 0.5, 0.95]))


def test_a_ratio_has_the_error_that_the_bootstrap_finds():
    row, pairs = table_of(Panel(LOW, "N").line("risk", over="base")).iloc[0], LOW[LOW.N == 1]
    assert row.y == pytest.approx(pairs.risk.mean() / pairs.base.mean())
    resampled = pairs[["risk", "base"]].to_numpy()[RNG.integers(50, size=(4000, 50))].mean(axis=1)
    assert (row.high - row.y) / 2 == pytest.approx(np.std(np.divide(*resampled.T)), rel=0.1)


def test_settings_that_were_not_told_apart_are_refused():
    with pytest.raises(ValueError, match="several values of 'risk' at one x"):
        table_of(Panel(FOUND, "N").line("risk"))
    with pytest.raises(ValueError, match="did you mean 'risk'"):
        table_of(Panel(LOW, "N").line("riks"))


def test_what_an_axis_cannot_show_is_blank_in_the_table():
    data = pd.DataFrame({"x": [1, 2, 3, 4], "y": [1, -1, np.inf, 4]})
    assert table_of(Panel(data, "x", log="y").line("y")).y.isna().tolist() == [0, 1, 1, 0]


def test_distributions_agree_with_numpy():
    bars = table_of(Panel(LOW, "base").histogram())
    assert np.diff(bars.x) @ bars.y[:-1] == pytest.approx(1)
    steps = table_of(Panel(LOW, "base").cdf())
    assert steps.y.tolist() == [np.mean(LOW.base <= x) for x in steps.x]


def test_the_saved_table_is_what_is_drawn_and_draws_the_same_again(tmp_path):
    panel = Panel(FOUND, "N", log="xy").line("risk", "NA").hline(2, "007")
    plot, note = tabulate([panel], {"d": 19})
    assert note.endswith("The figure opens at d = 20.")
    plot.save(tmp_path, "a")
    saved, figure = pd.read_csv(tmp_path / "a.csv"), draw(plot)
    (curve,) = (line for line in figure.axes[0].lines if line.get_visible() and line.get_gid())
    np.testing.assert_allclose(curve.get_xydata(), saved[saved.d == 20][["x", "y"]])
    assert export.svg(draw(Plot.load(tmp_path, "a"))) == export.svg(figure)


@pytest.mark.parametrize("d", [3, 20])
def test_the_axes_hold_the_opening_case_whatever_limits_were_asked_for(d):
    plot, _ = tabulate([Panel(FOUND, "N", log="y", ylim=(5, 10)).line("risk")], {"d": d})
    low, high = draw(plot).axes[0].get_ylim()
    opening = plot.table.y[plot.table.d == d]
    assert low < opening.min() < opening.max() < high < 10 * opening.max()


def test_a_narrow_figure_stacks_its_panels_and_follows_the_font(tmp_path):
    plot, _ = tabulate([Panel(FOUND, "N", "risk", each="d").line("risk", "measured")], {})
    assert draw(plot).axes[0].get_gridspec().ncols == 2
    (tmp_path / "small").write_text("font.size: 7", encoding="utf-8")
    use_style(tmp_path / "small")
    figure = draw(plot, 2.5)
    ax = figure.axes[0]
    assert (figure.get_figwidth(), ax.get_gridspec().ncols) == (2.5, 1)
    texts = ax.title, ax.xaxis.label, *ax.get_yticklabels(), *figure.legends[0].get_texts()
    assert {text.get_fontsize() for text in texts} == {7}


def test_wrapping_never_breaks_maths():
    assert fitting.wrap("aaa $x + y + z$ bbb", 0.1, "font.size") == "aaa\n$x + y + z$\nbbb"


def test_a_label_cannot_end_the_sliders_script():
    plot, _ = tabulate([Panel(FOUND, "N").line("risk")], {("d", "</script>"): 3})
    assert "</script" not in export.slider_script([draw(plot)], plot.layout["sliders"])


def test_a_prime_in_a_label_saves_to_pdf_quietly(tmp_path, caplog):
    panel = Panel(pd.DataFrame({"x": [1, 2], "y": [1, 2]}), "x", "$K'$").line("y")
    plot, _ = tabulate([panel], {})
    export.save(draw(plot), tmp_path / "prime.pdf")
    assert not caplog.records


def test_a_square_panel_is_as_high_as_it_is_wide():
    (ax,) = draw(tabulate([Panel(LOW, "N", square=True).points("base")], {})[0]).axes
    ax.figure.canvas.draw()
    assert ax.bbox.width == pytest.approx(ax.bbox.height)


def test_a_caption_says_once_what_all_its_lines_average():
    panel = Panel(LOW, "N").line("risk").line("risk", over="base", data=LOW.loc[:9])
    expected = "Mean or ratio of means over 10 to 50 trials; bars are ±2 standard errors."
    assert tabulate([panel], {})[1] == expected


def test_saving_draws_a_figure_once(tmp_path):
    figure, draws = draw(tabulate([Panel(LOW, "N").line("risk")], {})[0]), []
    figure.canvas.mpl_connect("draw_event", draws.append)
    export.svg(figure)
    export.save(figure, tmp_path / "once.pdf")
    assert len(draws) == 2


def test_a_pdf_embeds_truetype_outlines_and_keeps_its_text(tmp_path):
    figure = draw(tabulate([Panel(LOW, "N", "risk").line("risk")], {})[0])
    export.save(figure, tmp_path / "text.pdf")
    (page,) = PdfReader(tmp_path / "text.pdf").pages
    assert "risk" in page.extract_text()
    (descendant,) = page["/Resources"]["/Font"]["/F1"]["/DescendantFonts"]
    font = TTFont(io.BytesIO(descendant["/FontDescriptor"]["/FontFile2"].get_data()))
    assert "glyf" in font


@pytest.mark.parametrize(("size", "factor"), [(1e-7, "10^{-7}"), (1e8, "10^{8}"), (1, "")])
def test_a_linear_axis_writes_its_factor_as_a_power_of_ten(size, factor):
    plot, _ = tabulate(
        [Panel(pd.DataFrame({"x": [1, 2], "y": [size, 3 * size]}), "x").line("y")], {}
    )
    text = draw(plot).axes[0].yaxis.get_offset_text().get_text()
    assert factor in text.replace("−", "-") and bool(text) == bool(factor)


def test_a_role_leaves_the_width_of_a_one_off_line_to_its_author():
    ax = Figure().add_subplot()
    assert {ax.plot([0], **look, linewidth=3)[0].get_linewidth() for look in LINE.values()} == {3}
