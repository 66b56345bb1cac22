"""The package as users install it, in new environments outside the checkout."""

import os
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

from model_guard.install.managed import PACKAGES
from tests.support.client import spawn, tool, workflow
from tests.support.installs import local_index
from tests.support.loopback import Response, serve
from tests.support.sandbox import BIN
from tests.support.wheels import WHEELS, oldest_versions

ROOT = Path(__file__).parents[2]


def uv(*arguments, env=None):
    """Run uv offline, on the wheels that `make test` has downloaded."""
    command = [BIN / "uv", *arguments, "--no-index", "--find-links", WHEELS]
    command += [] if "--python" in arguments else ["--python", sys.executable]
    done = subprocess.run(command, env=os.environ | local_index() | (env or {}), capture_output=True, check=False)
    assert done.returncode == 0, done.stderr


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    uv("build", ROOT, "--out-dir", folder)  # an sdist, and the wheel from that
    return folder


def wheel_with_the_oldest_dependencies(box, dist):
    environment = box.top / "환경 1"
    uv("venv", environment)
    (wheel,) = dist.glob("*.whl")
    uv("pip", "install", "--python", environment, f"{wheel}[otlp]", *oldest_versions())
    return environment / "bin"


def tool_from_a_git_url(box, dist):
    with tarfile.open(next(dist.glob("*.tar.gz"))) as sdist:
        sdist.extractall(box.top / "source", filter="data")
    (source,) = (box.top / "source").iterdir()
    box.commit(cwd=source)
    folders = {"UV_TOOL_DIR": str(box.top / "내 도구"), "UV_TOOL_BIN_DIR": str(box.top / "links")}
    uv(
        "tool",
        "install",
        "-c",
        ROOT / "constraints.txt",
        f"agent-model-guard[otlp] @ git+{source.as_uri()}",
        env=folders,
    )
    return box.top / "links"


@pytest.mark.slow
@pytest.mark.parametrize("install", [wheel_with_the_oldest_dependencies, tool_from_a_git_url])
def test_a_fresh_installation_does_every_job(box, claude, vendors, dist, install):
    box.env["PATH"] = box.env["PATH"].replace(str(BIN), str(install(box, dist)))

    assert "The saver would have saved" in box.run("model-guard", "demo").out
    box.run("model-guard", "init", "--inject")
    skill = tool("Skill", skill="agent-model-guard:spending")
    session = claude.run(skill, spawn("Explore", "called"), workflow(("scripted", {"agentType": "Explore"})))
    assert "the largest cause first" in session.told_model()
    assert {session.served("called"), session.served("scripted")} == {("sonnet", "low")}
    assert str(BIN) not in box.read(".claude/settings.local.json")
    assert {line.split()[0] for line in box.run("model-guard", "doctor").out.splitlines()} == {"ok"}
    box.run("model-guard", "init", "--scope", "managed", "--root", box.top / "rollout")
    (launched,) = (box.top / "rollout").rglob("commands/model-guard")
    assert box.run(launched, "--version").out == box.run("model-guard", "--version").out
    assert (launched.parents[1] / "skills/spending/SKILL.md").is_file()
    assert "Cost by agent" in box.run("audit", "report", "--format", "html").out
    assert "<html" in box.run("audit", "why", "--format", "html").out
    assert "gemini-3.1-pro-preview" in box.run("delegate", "models").out
    results = vendors.send("--vendor", "both", "--confirm", "parallel", "--json").json["results"]
    assert [result["cost_usd"] for result in results] == [0.016392, 0.0066]
    vendors.configure(language="ko")
    assert "해당하는 답변이 없습니다" in box.run("delegate", "history", "no such answer").out
    with serve(lambda _: Response()) as url:
        assert "Exported 6 rows" in box.run("audit", "export", "--otlp", url).err  # one is the machine's


def test_the_wheel_has_every_file_of_our_packages(dist):
    """Templates, the mod and the skills among them."""
    tracked = subprocess.run(["git", "ls-files", *PACKAGES], cwd=ROOT, capture_output=True, text=True, check=True)

    with zipfile.ZipFile(next(dist.glob("*.whl"))) as wheel:
        assert set(tracked.stdout.splitlines()) - set(wheel.namelist()) == set()
