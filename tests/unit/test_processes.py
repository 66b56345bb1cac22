"""Both ways of telling that another process reads the same pipe."""

import os
import shutil
import subprocess
import sys

import pytest

from delegate.mission.processes import from_lsof, from_proc

WITH_PROC = pytest.param(from_proc, marks=pytest.mark.skipif(sys.platform != "linux", reason="needs /proc"))
WITH_LSOF = pytest.param(from_lsof, marks=pytest.mark.skipif(not shutil.which("lsof"), reason="needs lsof"))


@pytest.mark.parametrize("look_up", [WITH_PROC, WITH_LSOF])
def test_two_readers_of_one_pipe_are_told_from_the_reader_of_another(look_up):
    shared, writer = os.pipe()
    pipes = (shared, shared, subprocess.PIPE)
    shells = [subprocess.Popen(["bash", "-c", "read line"], stdin=pipe, env={}) for pipe in pipes]
    try:
        first, second, other = (look_up(shell.pid) for shell in shells)
    finally:
        os.close(shared)
        os.close(writer)
        for shell in shells:
            shell.communicate()

    assert (first.program, first.parent_id) == ("bash", os.getpid())
    assert first.stdin == second.stdin != other.stdin
    assert look_up(shells[0].pid) is None
