import pytest

from claude_code.effort import is_scripted


@pytest.mark.parametrize(
    ("effort", "script", "is_chosen"),
    [
        ("high", "await agent('x')", False),
        ("medium", "await agent('x', {effort: 'medium'})", True),
        ("medium", 'await agent("x", {"effort":"max"})', False),
        ("max", "await agent('x', {effort: args.level})", True),
        ("max", "await workflow('child')", True),
        ("medium", "", False),
        ("max", "", True),
    ],
)
def test_whether_a_script_chose_a_steps_effort(effort, script, is_chosen):
    assert is_scripted(effort, script, usual_efforts={"medium"}) is is_chosen
