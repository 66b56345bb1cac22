"""The steps that need a package index, which `make` runs apart from the tests.

python -m tests.support.wheels prepare    downloads what the tests of installing need
python -m tests.support.wheels check      checks that the plugin's libraries have wheels for every system
"""

import shutil
import subprocess
import sys
import sysconfig
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from packaging.specifiers import SpecifierSet

from model_guard.install import build
from model_guard.install.standalone import SOURCE
from model_guard.install.uv import PINNED

KIT = Path(sys.prefix, "install-kit")
WHEELS = KIT / "wheels"
UV = Path(sysconfig.get_path("scripts"), "uv")
PYPROJECT = tomllib.loads((SOURCE / "pyproject.toml").read_text(encoding="utf-8"))
PYTHONS_OF_SYSTEM = {
    "x86_64-apple-darwin": build.PYTHONS,
    "aarch64-apple-darwin": build.PYTHONS,
    "x86_64-pc-windows-msvc": build.PYTHONS,
    "aarch64-pc-windows-msvc": build.PYTHONS_EVERYWHERE,
    "x86_64-manylinux_2_28": build.PYTHONS,
    "aarch64-manylinux_2_28": build.PYTHONS,
}


def other_python(version):
    return KIT / f"python{version}" / "bin" / f"python{version}"


def oldest_versions():
    """Return a pin of each dependency at its lower bound."""
    requirements = PYPROJECT["project"]["dependencies"] + PYPROJECT["project"]["optional-dependencies"]["otlp"]
    assert all(">=" in requirement for requirement in requirements)
    return [requirement.replace(">=", "==") for requirement in requirements]


def prepare():
    """uv resolves, and pip, which is much slower, only downloads. Each wheel is fetched once."""
    project, constraints = PYPROJECT["project"], ("--constraints", SOURCE / "constraints.txt")
    wanted = [*project["dependencies"], *project["optional-dependencies"]["otlp"]]
    pinned = _resolve([*wanted, *PYPROJECT["build-system"]["requires"], PINNED], *constraints)
    with ThreadPoolExecutor() as pool:
        jobs = [pool.submit(_download, pins) for pins in (pinned, _resolve(oldest_versions()) - pinned)]
        jobs += [pool.submit(_install_pythons)]
    for job in jobs:
        job.result()
    compiled = {wheel.name.partition("-")[0].replace("_", "-") for wheel in WHEELS.glob("*-cp3*.whl")}
    guard = _resolve(build.GUARD_PINS.read_text(encoding="utf-8").splitlines())
    _download({pin for pin in guard if pin.partition("==")[0] in compiled}, "--python-version", "3.15")


def _resolve(requirements, *options):
    command = [UV, "pip", "compile", "--quiet", "--no-header", "--no-annotate", "--python", sys.executable, *options]
    return set(subprocess.check_output([*command, "-"], input="\n".join(requirements), text=True).split())


def _download(pins, *options):
    command = [sys.executable, "-m", "pip", "download", "-qq", "--disable-pip-version-check", "--dest", WHEELS]
    subprocess.run([*command, "--no-deps", "--only-binary", ":all:", *options, *sorted(pins)], check=True)


def _install_pythons():
    for version in ("3.9", "3.15"):
        if shutil.which("micromamba") and not other_python(version).exists():
            create = ["micromamba", "create", "--yes", "--quiet", "--channel", "conda-forge", f"python={version}"]
            subprocess.run([*create, "--prefix", other_python(version).parents[1]], check=True)


def check():
    """Resolve with dependencies, so that a library which the list lacks is found too."""

    def problem(system, version, pins):
        command = [UV, "pip", "compile", "--no-header", "--no-annotate", "--only-binary", ":all:", pins.name]
        command += ["--no-python-downloads", "--python-platform", system, "--python-version", version]
        done = subprocess.run(command, cwd=pins.parent, capture_output=True, text=True, check=False)
        unlisted = [pin for pin in done.stdout.split() if pin not in pins.read_text(encoding="utf-8").split()]
        cause = done.stderr if done.returncode else " ".join(unlisted)
        return cause and f"{pins.name} on {system} with Python {version}: {cause}"

    cases = [
        (system, version, pins)
        for system, pythons in PYTHONS_OF_SYSTEM.items()
        for version in SpecifierSet(pythons).filter(f"3.{minor}" for minor in range(30))
        for pins in (build.GUARD_PINS, build.DELEGATION_PINS)
    ]
    with ThreadPoolExecutor(4) as pool:
        problems = list(filter(None, pool.map(lambda case: problem(*case), cases)))
    print("\n".join(problems) or f"Every library has a wheel in all {len(cases)} cases.")
    sys.exit(bool(problems))


if __name__ == "__main__":
    {"prepare": prepare, "check": check}[sys.argv[1]]()
