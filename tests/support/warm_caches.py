"""Validates the project's config into the cache, as any earlier session would have done.

Otherwise the first hook, the server and the delegation hook of each test's session would all import pydantic and yaml,
which is a third of the session's time. A plugin that a test installs has cache entries of its own, and starts cold.
"""

from claude_code.project import current_project
from delegate.config import load_config
from resolver.policy import load_policy

if __name__ == "__main__":
    load_policy(current_project())
    load_config(current_project())
