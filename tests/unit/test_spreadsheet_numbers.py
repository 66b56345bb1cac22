"""Numbers as spreadsheets save them."""

import pytest

from common.spreadsheet_numbers import AmbiguousNumberError, decimal_mark, plain_number


@pytest.mark.parametrize(
    ("amounts", "mark"),
    [
        (["40", "1.234", "0,125"], ","),
        (["1,234.50"], "."),
        (["1.234.567", "1,00E-05"], ","),
        (["1,234", "", "7"], ""),
        (["0.5", "0,5"], ""),
    ],
)
def test_the_plain_amounts_tell_the_decimal_mark(amounts, mark):
    assert decimal_mark(amounts) == mark


@pytest.mark.parametrize(
    ("cell", "mark", "is_whole", "number"),
    [
        ("1,234", ".", True, 1234),
        ("500.000", ",", True, 500_000),
        ("500.000", "", True, 500_000),
        ("1\u202f234\u202f567", ",", True, 1_234_567),
        ("1,234", ".", False, 1234),
        ("1,234", ",", False, 1.234),
        ("1.234", ".", False, 1.234),
        ("-1.234,56", ",", False, -1234.56),
        ("1'234.5", ".", False, 1234.5),
        ("0,125", ",", False, 0.125),
        ("1,2345", ",", False, 1.2345),
        ("1,5E-05", ",", False, 0.000015),
    ],
)
def test_a_number_is_read_by_its_files_mark(cell, mark, is_whole, number):
    assert float(plain_number(cell, mark, is_whole=is_whole)) == number


@pytest.mark.parametrize(("cell", "mark", "is_whole"), [("500.000", ".", True), ("1,234", "", False)])
def test_a_number_that_could_be_either_is_named(cell, mark, is_whole):
    with pytest.raises(AmbiguousNumberError, match=cell):
        plain_number(cell, mark, is_whole=is_whole)
