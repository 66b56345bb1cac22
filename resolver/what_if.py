"""Build a hypothetical policy, for a report on what it would have done."""

import os

from claude_code.project import Project
from common.cache import read_sources
from common.errors import UserError
from common.i18n import Translatable, localize
from resolver.config.locations import config_files
from resolver.policy import load_policy
from resolver.policy_data import Policy
from resolver.problems import describe, is_in_file


def what_if_policy(project: Project, profile: str = "", file: str = "") -> Policy:
    """Return the policy as it would be under `profile`, and with `file` as a layer above the project's.

    Any problem in that file is an error, since the figures for half of it would mislead.
    """
    from resolver.config.merge import build_policy

    if not file:
        return load_policy(project, profile=profile)
    path = os.path.abspath(file)
    sources = read_sources(config_files(project, path))
    if path not in sources:
        raise UserError(
            Translatable("{path} does not exist. Name a policy file, written like model-guard.yaml.", path=path)
        )
    policy = build_policy(sources, profile)
    if problems := [problem for problem in policy["problems"] if is_in_file(problem["place"], path)]:
        raise UserError("\n".join(localize(describe(problem)) for problem in problems))
    return policy
