import pytest

from resolver.verdicts import judge


@pytest.mark.parametrize(
    ("declared", "resolved", "verdict"),
    [
        ("sonnet", "sonnet", "ok"),
        ("claude-sonnet-5-6[1m]", "sonnet", "ok"),
        ("", "sonnet", "missing"),
        (" Inherit ", "sonnet", "missing"),
        ("opus", "sonnet", "mismatch"),
        ("house-model", "sonnet", "mismatch"),
        ("opus", "inherit", "unmapped"),
        ("", "inherit", "unmapped"),
    ],
)
def test_the_verdict(declared, resolved, verdict):
    assert judge(declared, resolved) == verdict
