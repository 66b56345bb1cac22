"""Finding the executables that were installed with this code."""

import os
import shutil
import sys
import sysconfig
from pathlib import Path


def executable(name: str) -> str:
    """The absolute path of one of our executables, with forward slashes, which every hook shell accepts."""
    folders = (sysconfig.get_path("scripts"), os.path.dirname(sys.argv[0]), os.environ.get("PATH", ""))
    found = shutil.which(name, path=os.pathsep.join(filter(None, folders)))
    return Path(found).absolute().as_posix() if found else name
