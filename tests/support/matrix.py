"""The published matrix, written out again so that the tests do not read it from the code."""

_CELLS = """
manager-spec    opus/high   opus/medium opus/low
plan-auditor    opus/high   opus/medium opus/low
sync-auditor    opus/high   opus/medium opus/low
manager-develop opus/max    opus/medium opus/low
super-advisor   opus/max    opus/high   opus/medium
manager-design  opus/high   opus/medium opus/low
builder-harness opus/high   opus/medium opus/low
e2e-tester      opus/medium opus/low    sonnet/low
manager-docs    opus/medium opus/low    sonnet/low
manager-git     sonnet/low  sonnet/low  sonnet/low
Explore         sonnet/low  sonnet/low  sonnet/low
"""
_ROWS = [line.split() for line in _CELLS.strip().splitlines()]
MATRIX = {profile: {row[0]: row[index] for row in _ROWS} for index, profile in enumerate(("high", "medium", "low"), 1)}
