"""The processes that share a large scan."""

import os
import signal
from multiprocessing import parent_process

from common import workers
from common.workers import map_in_workers
from tests.support.sandbox import BIN

SLOW_COMMAND = """
import time
from common.workers import map_in_workers
for _ in map_in_workers(time.sleep, [0, 100, 100], 2):
    print("working", flush=True)
"""


def double_or_die(number):
    if number == 30 and parent_process():
        os.kill(os.getpid(), signal.SIGKILL)
    return 2 * number


def test_the_command_finishes_what_a_killed_worker_left():
    assert list(map_in_workers(double_or_die, range(50), 2)) == list(range(0, 100, 2))


def test_the_command_does_it_all_where_the_system_allows_no_workers(monkeypatch):
    def refuse(*_arguments, **_options):
        raise PermissionError("no semaphores")

    monkeypatch.setattr(workers, "ProcessPoolExecutor", refuse)
    assert list(map_in_workers(double_or_die, range(3), 2)) == [0, 2, 4]


def test_workers_end_with_a_killed_command(box):
    with box.start(BIN / "python", "-c", SLOW_COMMAND) as command:
        assert command.stdout.readline() == b"working\n"
        command.kill()
        assert command.communicate(timeout=30)[0] == b""  # its output ends only once no worker holds it
