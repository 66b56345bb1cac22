"""The plugin's build on machines with different tools. Every download comes from a folder or from loopback."""

import json
import os
import shutil
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from model_guard.install import build
from model_guard.install.standalone import SOURCE
from model_guard.install.uv import PINNED
from tests.support.installs import data_folder, local_index, prepared, python_download_server, wait_for
from tests.support.loopback import Response, serve
from tests.support.wheels import UV, WHEELS, other_python

LAUNCH = SOURCE / "hooks/mod/launch"
PYTHON = Path(sys.executable).resolve()
NEEDS_CONSENT = 3


@pytest.fixture(autouse=True)
def bare_machine(box):
    box.env |= {"PATH": str(box.bin), "PIP_CONFIG_FILE": os.devnull}
    box.switch(inject=True)


def put_on_the_path(box, **programs):
    for name, path in programs.items():
        (box.bin / name).unlink(missing_ok=True)
        (box.bin / name).symlink_to(prepared(path))


def assert_guards(box):
    event = {"hook_event_name": "PreToolUse", "session_id": "s", "cwd": str(box.project), "tool_name": "Agent"}
    event |= {"permission_mode": "default", "tool_input": {"subagent_type": "Explore", "prompt": "p"}}
    reply = box.run(LAUNCH, "agent-model-guard", stdin=json.dumps(event)).json
    assert reply["hookSpecificOutput"]["updatedInput"]["model"] == "sonnet"


def installed(box):
    """Return each installed library with its Python's version, such as ("click", "python3.11")."""
    found = data_folder(box).glob("environments/*/lib/python*/site-packages/*.dist-info")
    return {(path.name.partition("-")[0], path.parents[1].name) for path in found}


@pytest.fixture
def python_downloads(box):
    with python_download_server(box) as requests:
        yield requests


@pytest.mark.parametrize("programs", [{"python3": other_python("3.9")}, {"uv": UV}], ids=["Python 3.9", "uv"])
def test_without_a_suitable_python_uv_downloads_one_only_with_consent(box, python_downloads, programs):
    box.env |= local_index()
    put_on_the_path(box, **programs)

    assert "let uv download one" in box.run(LAUNCH, "--build", code=NEEDS_CONSENT).err
    assert "let uv download one" in box.run(LAUNCH, "--wait", "agent-model-guard").json["systemMessage"]
    assert python_downloads == []

    box.run(LAUNCH, "--build-with-download")

    assert python_downloads == ["/python.tar.gz"]
    assert_guards(box)


def test_with_only_python_3_15_and_user_installs_in_pips_config(box):
    config = f"[global]\nuser = true\nno-index = true\n[install]\nfind-links =\n    {WHEELS}\n"
    box.env["PIP_CONFIG_FILE"] = str(box.write(box.top / "pip.conf", config))
    box.env |= {"PIP_TARGET": str(box.top / "theirs"), "UV_CACHE_DIR": local_index()["UV_CACHE_DIR"]}
    put_on_the_path(box, **{"python3.15": other_python("3.15")})

    box.run(LAUNCH, "--build")

    assert_guards(box)
    assert not (box.home / ".local").exists()
    assert not (box.top / "theirs").exists()


def test_a_replaced_python_brings_a_new_build(box):
    box.env |= local_index()
    put_on_the_path(box, python3=PYTHON, uv=UV)
    box.run(LAUNCH, "--build")

    # A system's upgrade leaves /usr/bin/python3, to which an environment links, as another version.
    (python,) = data_folder(box).glob("environments/*/bin/python")
    python.unlink()
    python.symlink_to(box.bin / "python3")
    config = python.parents[1] / "pyvenv.cfg"
    config.write_text(config.read_text().replace(str(PYTHON.parent), str(box.bin)))
    put_on_the_path(box, python3=other_python("3.15"))

    assert "in the background" in box.run(LAUNCH, "--prepare", "agent-model-guard").json["systemMessage"]
    box.run(LAUNCH, "--build")
    assert_guards(box)
    assert ("click", "python3.15") in installed(box)


@pytest.mark.slow
def test_delegations_libraries_come_from_the_companys_index_when_it_is_turned_on(box, vendors):
    requests = []

    def index(request):
        requests.append(request.path)
        if request.path.endswith(".whl"):
            return Response((WHEELS / request.path.rpartition("/")[2]).read_bytes())
        name = request.path.split("/")[2].replace("-", "_")
        wheels = (path.name for path in WHEELS.iterdir() if path.name.lower().startswith(f"{name}-"))
        return Response("".join(f'<a href="/{wheel}">w</a>' for wheel in wheels).encode(), content_type="text/html")

    put_on_the_path(box, python3=PYTHON, uv=UV)
    ours = local_index()
    box.run(LAUNCH, "--build", env=ours)
    assert {"openai", "google_genai", "bc_detect_secrets", "cryptography"}.isdisjoint(dict(installed(box)))
    assert "The saver would have saved" in box.run(LAUNCH, "model-guard", "demo").out

    refused = box.run(LAUNCH, "delegate", "--mission", "hi", env={"PIP_NO_INDEX": "1"}, code=2)
    assert "Check the network" in refused.err
    assert vendors.requests == []

    with serve(index) as url:
        box.env["PIP_CONFIG_FILE"] = str(box.write(box.top / "pip.conf", f"[global]\nindex-url = {url}/simple\n"))
        box.run(LAUNCH, "delegate", "init")
        wait_for(lambda: list(data_folder(box).glob("environments/*/delegation.txt")))

    assert "/simple/openai/" in requests
    box.run(LAUNCH, "delegate", "--mission", "hi")
    assert len(vendors.requests) == 1


def test_a_mac_without_developer_tools_gets_no_install_dialog(box):
    """/usr/bin/python3 would open it."""
    box.write(box.bin / "xcode-select", "#!/bin/sh\nexit 2\n").chmod(0o755)
    (box.bin / "sed").symlink_to(shutil.which("sed"))

    assert "needs uv or Python" in box.run(LAUNCH, "--build", env={"PATH": f"{box.bin}:/usr/bin"}, code=1).err


def test_the_plugins_pins_are_those_of_the_package():
    """Run `make constraints UPGRADE=` after changing a dependency."""

    def pins(path):
        return {line.partition(" ")[0] for line in path.read_text(encoding="utf-8").splitlines()}

    def names(path):
        return {Requirement(pin).name for pin in pins(path)}

    dependencies = tomllib.loads((SOURCE / "pyproject.toml").read_text(encoding="utf-8"))["project"]["dependencies"]
    wanted = {Requirement(dependency).name.replace(".", "-") for dependency in dependencies}

    assert pins(build.GUARD_PINS) < pins(build.DELEGATION_PINS) <= pins(SOURCE / "constraints.txt") - {PINNED}
    assert PINNED in pins(SOURCE / "constraints.txt")
    assert wanted <= names(build.DELEGATION_PINS)
    assert wanted - names(build.GUARD_PINS) == {"bc-detect-secrets", "cryptography", "google-genai", "openai", "pypdf"}


@pytest.mark.parametrize("name", ["launch", "launch.ps1"])
def test_the_launchers_agree_with_the_build(name):
    text = (SOURCE / "hooks/mod" / name).read_text(encoding="utf-8")

    assert build.NO_PYTHON in text
    assert build.PYTHONS_EVERYWHERE in text
