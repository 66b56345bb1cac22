"""A cache is built again when the code behind it changes, which a name that has gone stale would hide."""

from pathlib import Path

from delegate import config
from resolver.policy import POLICY_CODE

ROOT = Path(__file__).parents[2]


def test_each_file_that_a_cached_config_depends_on_exists():
    assert [name for name in (*POLICY_CODE, *config._CODE) if not (ROOT / name).is_file()] == []
