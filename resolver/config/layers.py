"""Names that have moved to `resolver.matrix` and `resolver.config.merge`."""

from resolver.config.merge import build_policy
from resolver.matrix import GROUPS, MATRIX

__all__ = ["GROUPS", "MATRIX", "build_policy"]
