"""Store the results of slow calculations on a group of sessions, each until its inputs change."""

from collections.abc import Mapping

from audit.store.records import DerivedRecord, digest
from audit.store.tables import Tables
from common.cache import build_stamp


def read_results(tables: Tables, name: str, inputs: Mapping[int, int]) -> dict[int, bytes]:
    """Return the results that are still valid. `inputs` has the fingerprint of each group's, by the group's digest."""
    build = digest(build_stamp())
    return {
        record.transcript: record.content
        for record in tables.read(DerivedRecord, inputs)
        if record.name == name and record.fingerprint == inputs[record.transcript] ^ build
    }


def write_results(tables: Tables, name: str, results: Mapping[int, tuple[int, bytes]]) -> None:
    """Store each group's result with the fingerprint of its inputs, in place of any earlier one."""
    build = digest(build_stamp())
    tables.write(DerivedRecord(group, "", name, inputs ^ build, result) for group, (inputs, result) in results.items())


def drop_results(tables: Tables) -> None:
    """Delete all of them. What is derived from a single run has a key, and goes with that run."""
    tables.write(dropped=[record for record in tables.read(DerivedRecord) if not record.key])
