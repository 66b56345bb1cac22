import pytest

from claude_code.names import plain_name


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("kit:코드-리뷰어", "kit:코드-리뷰어"),
        (" two\r\n lines\t", "two lines"),
        ("\x1b[2Jred\x07", "?[2Jred?"),
        ("left\u202eright\ud800", "left?right?"),
        ("a" * 100, "a" * 100),
        ("a" * 20_000, "a" * 99 + "…"),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_a_name_becomes_plain_short_text(name, shown):
    assert plain_name(name) == shown
