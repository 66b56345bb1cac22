"""Load the default matrix: each agent's group, and its "model/effort" in each profile."""

from importlib.resources import files

import yaml

MATRIX: dict[str, dict[str, str]] = yaml.safe_load((files("resolver") / "matrix.yaml").read_bytes())
GROUPS = frozenset(row["group"] for row in MATRIX.values())
