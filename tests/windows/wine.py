"""Runs pytest on a Windows Python under Wine: `python -m tests.windows.wine [PYTEST ARGUMENTS]`.

It needs Debian on x86-64, micromamba, and the right to make namespaces. Everything is downloaded once into WINE_DIR,
from the sources that this machine's apt, micromamba and pip use, and nothing is installed on the machine.
"""

import fcntl
import os
import platform
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

from packaging.requirements import Requirement

SOURCE = Path(__file__).parents[2]
CACHE = Path(os.environ.get("WINE_DIR") or SOURCE / ".venv/wine").absolute()
DRIVE = CACHE / "prefix/drive_c"
DEBIAN_RELEASE = "trixie"  # the first with Wine 10. Claude Code and pydantic do not run under Wine 8
PYTHON_VERSION = "3.11"


def run(*command, **options):
    return subprocess.run(list(map(str, command)), check=True, **options)


def once(step, *inputs):
    """Run a step, unless it has already finished with the same inputs."""
    stamp = CACHE / f"{step.__name__}.done"
    if not stamp.exists() or stamp.read_text() != repr(inputs):
        print(f"wine: {step.__name__.replace('_', ' ')}", flush=True)
        step(*inputs)
        stamp.write_text(repr(inputs))


def download_wine(release):
    """Unpack Wine and all its libraries, using an apt state of our own."""
    apt, root = CACHE / "apt", CACHE / "root"
    for folder in (apt / "lists/partial", apt / "cache/archives/partial", root):
        folder.mkdir(parents=True, exist_ok=True)
    own_release = f"Release: {platform.freedesktop_os_release()['VERSION_CODENAME']}"
    query = ["apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI)", own_release]
    mirror = run(*query, stdout=subprocess.PIPE, text=True).stdout.split()[0]
    keyring = "/usr/share/keyrings/debian-archive-keyring.gpg"
    (apt / "sources.list").write_text(f"deb [signed-by={keyring}] {mirror} {release} main\n")
    (apt / "status").touch()
    places = {"State::lists": "lists", "State::status": "status", "Cache": "cache", "Etc::sourcelist": "sources.list"}
    options = [f"-oDir::{name}={apt / place}" for name, place in places.items()]
    apt_get = ["apt-get", "-qq", *options, "-oDir::Etc::sourceparts=-", "-oDebug::NoLocking=1"]
    run(*apt_get, "update")
    run(*apt_get, "install", "--download-only", "--no-install-recommends", "wine64")
    for package in (apt / "cache/archives").glob("*.deb"):
        run("dpkg-deb", "--extract", package, root)
    shutil.rmtree(apt)
    (CACHE / "locales").mkdir(exist_ok=True)
    for name in ("ko_KR.UTF-8", "en_US.UTF-8"):  # Wine takes the code page from the locale's name
        shutil.copytree("/usr/lib/locale/C.utf8", CACHE / "locales" / name, dirs_exist_ok=True)


def download_python_and_shells(version):
    tools = DRIVE / "tools"
    create = ["micromamba", "create", "--yes", "--quiet", "--platform", "win-64", "--channel", "conda-forge"]
    run(*create, "--root-prefix", CACHE / "mamba", "--prefix", tools, f"python={version}", "powershell", "m2-bash")
    shutil.rmtree(tools / "lib")  # it would hide `Lib`
    (tools / "Library/etc/profile").unlink()  # it forks, which bash cannot do under Wine


def download_wheels(pins, build_requirements):
    wheels = DRIVE / "wheels"
    download = [sys.executable, "-m", "pip", "download", "-qq", "--disable-pip-version-check", "--dest", wheels]
    download += ["--platform", "win_amd64", "--python-version", PYTHON_VERSION, "--only-binary", ":all:"]
    run(*download, "--no-deps", *pins)
    run(*download, *build_requirements, "editables")
    with zipfile.ZipFile(max(wheels.glob("uv-*.whl"), key=os.path.getmtime)) as wheel:
        (DRIVE / "uv").mkdir(exist_ok=True)
        (DRIVE / "uv/uv.exe").write_bytes(
            wheel.read(next(name for name in wheel.namelist() if name.endswith("/uv.exe")))
        )


def windows_pins():
    """Return the pinned libraries that apply on Windows. pip would judge the markers by this machine."""
    windows = {"sys_platform": "win32", "platform_system": "Windows", "os_name": "nt"}
    pins = map(Requirement, (SOURCE / "constraints.txt").read_text().splitlines())
    return [f"{pin.name}{pin.specifier}" for pin in pins if not pin.marker or pin.marker.evaluate(windows)]


def copy_source():
    """Copy the checkout to C:, so that no test finds a folder of this machine above its own."""
    shutil.rmtree(DRIVE / "source", ignore_errors=True)
    listing = run("git", "ls-files", "-z", "-co", "--exclude-standard", cwd=SOURCE, stdout=subprocess.PIPE).stdout
    for name in map(os.fsdecode, listing.split(b"\0")):
        if (SOURCE / name).is_file():
            (DRIVE / "source" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(SOURCE / name, DRIVE / "source" / name)


def in_wine(*command, locale="en_US.UTF-8"):
    """Run a Windows command with only loopback for a network, and return its exit code."""
    namespaces = ["unshare", "--map-root-user", "--net", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"]
    script = ["sh", Path(__file__).with_name("in_wine.sh"), *command]
    environment = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "WINE_DIR": str(CACHE), "WINE_LANG": locale}
    return subprocess.run([*namespaces, *script], env=environment, stdin=subprocess.DEVNULL, check=False).returncode


def install_project(_pins, _project):
    uv = [r"C:\uv\uv.exe", "--quiet", "--offline", "--no-cache"]
    install = [
        "pip",
        "install",
        "--python",
        r"C:\venv",
        "--no-index",
        "--find-links",
        r"C:\wheels",
    ]
    for command in (
        ["venv", "--allow-existing", "--python", r"C:\tools\python.exe", r"C:\venv"],
        [*install, "--constraint", "constraints.txt", "--editable", ".[dev]"],
    ):
        if in_wine(*uv, *command):
            sys.exit("wine: could not install the project")


def main(arguments):
    DRIVE.mkdir(parents=True, exist_ok=True)
    pyproject = tomllib.loads((SOURCE / "pyproject.toml").read_text(encoding="utf-8"))
    with (CACHE / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        once(download_wine, DEBIAN_RELEASE)
        once(download_python_and_shells, PYTHON_VERSION)
        once(download_wheels, windows_pins(), pyproject["build-system"]["requires"])
        copy_source()
        once(install_project, windows_pins(), pyproject["project"])
        pytest = [r"C:\venv\Scripts\python.exe", "-m", "pytest", "--tb=short", r"--basetemp=C:\tmp"]
        if arguments:
            return in_wine(*pytest, *arguments, locale=os.environ.get("WINE_LANG", "en_US.UTF-8"))
        in_1252 = in_wine(*pytest, "tests/windows", "tests/unit")
        in_949 = in_wine(*pytest, "tests/windows", "-k", "cp949", locale="ko_KR.UTF-8")
        return in_1252 or in_949


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
