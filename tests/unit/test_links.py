"""A project's files are never written through a link that leaves the project."""

import os

import pytest

from common.errors import UserError
from common.files import refuse_link_outside

pytestmark = pytest.mark.skipif(os.name == "nt", reason="Making a link needs a privilege on Windows")

FILE = ".claude/skills/SKILL.md"


def project_with(top, link, target):
    project = top / "project"
    (project / link).parent.mkdir(parents=True)
    (project / link).symlink_to(target)
    return project


@pytest.mark.parametrize(
    ("link", "target"),
    [(FILE, "../../../absent"), (".claude/skills", "../.."), (".claude", "../project-two"), (".claude", "/")],
)
def test_a_link_that_leaves_the_project_is_named(tmp_path, link, target):
    project = project_with(tmp_path, link, target)

    with pytest.raises(UserError) as refusal:
        refuse_link_outside(str(project / FILE), str(project))

    assert str(refusal.value).startswith(f"{project / link} is a link to {(project / link).resolve()},")


def test_a_link_inside_the_project_is_followed_to_its_end(tmp_path):
    project = project_with(tmp_path, ".claude", "config")
    (tmp_path / "shortcut").symlink_to(project)
    for folder in (project, tmp_path / "shortcut"):
        refuse_link_outside(str(folder / FILE), str(folder))

    (project / "config").symlink_to(tmp_path)

    with pytest.raises(UserError, match="outside the project"):
        refuse_link_outside(str(project / FILE), str(project))
