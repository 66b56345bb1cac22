import pytest

from model_guard.text_layout import table_lines, wrapped


@pytest.mark.parametrize(
    ("line", "lines"),
    [
        ("", [""]),
        ("  fits", ["  fits"]),
        ("one two three", ["one two", "three"]),
        ("a unbreakable b", ["a", "unbreaka", "ble b"]),
        ("코드 리뷰 에이전트들", ["코드", "리뷰", "에이전트", "들"]),
    ],
)
def test_a_line_breaks_by_its_width_on_the_screen(line, lines):
    assert wrapped(line, 8) == lines


@pytest.mark.parametrize(
    ("width", "lines"),
    [
        (21, ["                 Cost", "Agent         per run", "-" * 21, "코드-리뷰어들   $1.00"]),
        (80, ["                  Cost", "Agent          per run", "-" * 22, "코드-리뷰어들    $1.00"]),
        (17, ["             Cost", "Agent     per run", "-" * 17, "코드-리뷰   $1.00", "어들"]),
        (5, ["            Cost", "Agent    per run", "-" * 16, "코드-리    $1.00", "뷰어들"]),
    ],
)
def test_a_table_gives_up_its_gaps_and_then_folds_its_words_but_never_a_figure(width, lines):
    table = table_lines(["Agent", "Cost\nper run"], [["코드-리뷰어들", "$1.00"]], text_columns=1, width=width, rule="-")

    assert list(table) == lines
