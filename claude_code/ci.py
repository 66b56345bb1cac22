"""Find the branch that a CI job is for. CI checks out a commit, so Claude Code records the branch as `HEAD`."""

import os

DETACHED = "HEAD"

# A pull request's own branch comes before the ref that was built, which may be a merge made for the job.
_BRANCH_VARIABLES = (
    *("GITHUB_HEAD_REF", "GITHUB_REF_NAME"),
    *("CI_MERGE_REQUEST_SOURCE_BRANCH_NAME", "CI_COMMIT_REF_NAME"),  # GitLab
    *("SYSTEM_PULLREQUEST_SOURCEBRANCH", "BUILD_SOURCEBRANCH"),  # Azure Pipelines
    *("CHANGE_BRANCH", "BRANCH_NAME"),  # Jenkins
    *("BITBUCKET_BRANCH", "BUILDKITE_BRANCH", "CIRCLE_BRANCH"),
)


def ci_branch() -> str:
    """Return the branch that the CI service names, or ""."""
    return next(filter(None, map(os.environ.get, _BRANCH_VARIABLES)), "").removeprefix("refs/heads/")
