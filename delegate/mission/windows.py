"""Inspect the pipe on stdin with Windows APIs. Only Windows can import this module."""

import ctypes
import msvcrt
import os
import sys
import time
from ctypes import wintypes

assert sys.platform == "win32"

_SNAPSHOT_OF_PROCESSES = 2
_POLL_SECONDS = 0.02

_kernel32 = ctypes.WinDLL("kernel32")
_kernel32.CreateToolhelp32Snapshot.restype = wintypes.HANDLE


class _ProcessEntry(ctypes.Structure):
    """The layout of PROCESSENTRY32W."""

    _fields_ = (
        ("size", wintypes.DWORD),
        ("usage", wintypes.DWORD),
        ("id", wintypes.DWORD),
        ("heap", ctypes.c_size_t),
        ("module", wintypes.DWORD),
        ("threads", wintypes.DWORD),
        ("parent_id", wintypes.DWORD),
        ("priority", wintypes.LONG),
        ("flags", wintypes.DWORD),
        ("file", wintypes.WCHAR * 260),
    )


def pipe_lineage() -> list[str]:
    """Return the programs that handed the pipe down to us, ending with its maker. Empty if that is unknown."""
    maker = wintypes.ULONG()
    processes = _processes()
    if not _kernel32.GetNamedPipeServerProcessId(_stdin(), ctypes.byref(maker)) or maker.value not in processes:
        return []
    maker_program, _ = processes.pop(maker.value)
    programs, process_id = [], os.getpid()
    while process_id in processes:
        program, process_id = processes.pop(process_id)  # IDs are reused, so parents can form a cycle
        programs.append(program)
    return [*programs, maker_program]


def wait_for_stdin(seconds: float) -> bool:
    """Return whether stdin has data or has ended within the time.

    This polls, because a read that is left waiting can block the loading of a DLL.
    """
    deadline = time.monotonic() + seconds
    available = wintypes.DWORD()
    while _kernel32.PeekNamedPipe(_stdin(), None, 0, None, ctypes.byref(available), None) and not available.value:
        if time.monotonic() > deadline:
            return False
        time.sleep(_POLL_SECONDS)
    return True


def _stdin() -> wintypes.HANDLE:
    return wintypes.HANDLE(msvcrt.get_osfhandle(0))


def _processes() -> dict[int, tuple[str, int]]:
    """Return each process's program and parent, by its ID."""
    snapshot = wintypes.HANDLE(_kernel32.CreateToolhelp32Snapshot(_SNAPSHOT_OF_PROCESSES, 0))
    entry = _ProcessEntry(size=ctypes.sizeof(_ProcessEntry))
    processes = {}
    found = _kernel32.Process32FirstW(snapshot, ctypes.byref(entry))
    while found:
        processes[entry.id] = (entry.file.lower().removesuffix(".exe"), entry.parent_id)
        found = _kernel32.Process32NextW(snapshot, ctypes.byref(entry))
    _kernel32.CloseHandle(snapshot)
    return processes
