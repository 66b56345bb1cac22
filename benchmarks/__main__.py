"""Run with `make bench`, or `make bench ARGS="hooks scan"`. Exits 1 if a target is missed."""

import argparse
import os
import platform
import sys
import tempfile
from pathlib import Path

from benchmarks import (
    advice,
    client_trial,
    credentials,
    delegation,
    hooks,
    long_session,
    periods,
    pool,
    reports,
    saver,
    why,
    workflow,
)
from tests.support.sandbox import Sandbox

BENCHMARKS = {
    "hooks": hooks.whole_process,
    "subagent-stop": hooks.large_transcript,
    "workflow": workflow.forty_agents,
    "long-session": long_session.late_against_early,
    "report": reports.report,
    "many-runs": reports.many_runs,
    "periods": periods.year_against_month,
    "pool": pool.thirty_people,
    "pool-growth": pool.growth,
    "scan": reports.scan,
    "large-scan": reports.large_scan,
    "session-end": reports.session_end,
    "keeping": reports.keeping,
    "why": why.beside_a_scan,
    "why-growth": why.growth,
    "saver": saver.beside_a_scan,
    "suggest": advice.suggest,
    "trial": client_trial.sixty_turns,
    "delegate": delegation.calls,
    "credentials": credentials.check,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(BENCHMARKS))
    parser.add_argument("--config", type=Path, help="a folder with the llm.yaml and workflow.yaml to time hooks under")
    options = parser.parse_args()
    if unknown := set(options.names) - set(BENCHMARKS):
        parser.error(f"unknown benchmark {', '.join(unknown)}; choose from {', '.join(BENCHMARKS)}")
    print(f"Python {platform.python_version()} on {platform.system()} {platform.machine()}, {os.cpu_count()} cores")
    all_met = True
    for name in options.names or BENCHMARKS:
        with tempfile.TemporaryDirectory() as folder:
            box = Sandbox(Path(folder))
            hooks.write_config(box, options.config)
            for result in BENCHMARKS[name](box):
                print(result, flush=True)
                all_met &= result.is_met
    return 0 if all_met else 1


sys.exit(main())
