"""`audit report`: its figures, filters and gates."""

import os
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.records import MILLION_OUT, RUNS, SPAWNS, lines, moai_row, run_row, spawn_row, write_sample_logs
from tests.support.sandbox import pick


def test_the_figures_worst_first(box):
    write_sample_logs(box)

    report = box.report()

    assert list(report["agents"]) == ["Explore", "Plan", "manager-git"]
    assert pick(report, "schema", "skipped_lines", "unpriced_models") == (1, 0, [])
    assert report["total"] == {
        "spawns": 6,
        "ok": 1,
        "missing": 3,
        "mismatch": 1,
        "unmapped": 1,
        "drift_rate": 0.8,
        "injected": 1,
        "blocked": 1,
        "uncorrected_rate": 0.4,
        "runs": 4,
        "off_policy": 2,
        "off_policy_rate": 0.5,
        "off_effort": 0,
        "unguarded": 0,
        "failed": 0,
        "requests": 4,
        "requests_per_run": 1,
        "input_tokens": 0,
        "output_tokens": 4_000_000,
        "cache_read_tokens": 0,
        "cache_write_5m_tokens": 0,
        "cache_write_1h_tokens": 0,
        "cache_hit_rate": None,
        "cost_usd": 110,
        "cost_per_run_usd": 27.5,
        "excess_usd": 60,
        "saved_usd": None,
        "saved_low_usd": None,
        "saved_high_usd": None,
        "saved_basis": None,
        "repriced_usd": 0,
        "turns_ended": 0,
        "incomplete_requests": 0,
        "limited": 0,
        "stopped": 0,
        "main_cost_usd": None,
        "subagent_share": None,
    }
    assert pick(report["agents"]["Plan"], "drift_rate", "cost_usd", "excess_usd") == (None, 20, 0)
    assert report["agents"]["manager-git"]["cost_usd"] is None


@pytest.mark.parametrize(
    ("by", "groups"),
    [
        ("day", {"2026-12-20": (5, 3), "2026-12-22": (1, 1)}),
        (
            "model",
            {"claude-fable-5-2": (2, 2), "claude-opus-5-6": (1, 1), "claude-sonnet-5-6": (1, 1), "(no run)": (2, 0)},
        ),
        ("session", {"s1": (5, 3), "s2": (1, 1)}),
        ("project", {"내 프로젝트": (6, 4)}),
        ("label", {"(none)": (6, 4)}),
    ],
)
def test_each_grouping(box, by, groups):
    write_sample_logs(box)

    report = box.report("--by", by, env={"TZ": "KST-9"})

    assert {row[by]: pick(row, "spawns", "runs") for row in report["groups"]} == groups


@pytest.mark.parametrize(
    ("filters", "zone", "expected"),
    [
        (["--since", "2026-12-21"], "UTC", (1, 1)),
        (["--until", "2026-12-21"], "UTC", (6, 4)),
        (["--until", "2026-12-21"], "KST-9", (5, 3)),
        (["--agent", "EXPLORE", "--agent", "manager_git"], "UTC", (5, 3)),
        (["--session", "s2"], "UTC", (1, 1)),
    ],
)
def test_filters(box, filters, zone, expected):
    write_sample_logs(box)

    assert pick(box.report(*filters, env={"TZ": zone})["total"], "spawns", "runs") == expected


def test_a_span_counts_back_from_now(box):
    times = [(datetime.now(UTC) - timedelta(days=days)).isoformat() for days in (6, 8)]
    box.write(SPAWNS, lines(*(spawn_row(timestamp=time) for time in times)))

    assert box.report("--since", "7d")["total"]["spawns"] == 1
    assert "Write today, yesterday, 2026-12-25" in box.run("audit", "report", "--since", "12/01/2026", code=2).err


def test_moai_rows_count_unless_one_of_ours_is_their_twin(box):
    box.write(
        SPAWNS,
        lines(
            moai_row(timestamp="2026-12-20T21:00:02+09:00"),  # the twin
            spawn_row(),
            moai_row(),  # one for one, so this one counts
            moai_row(timestamp="2026-12-20T12:00:03Z"),
            moai_row(session_id="s2"),
            moai_row("Plan", "declared"),
            moai_row("Plan", "inherit"),
            moai_row(verdict="ok", agent_id="a1", served_models=["glm"]),
        ),
    )

    report = box.report()

    assert pick(report["total"], "spawns", "missing", "unmapped") == (6, 4, 2)
    assert report["skipped_lines"] == 0


def test_twins_pair_up_all_through_a_long_log(box):
    pairs = ((spawn_row(session_id=f"s{n}"), moai_row(session_id=f"s{n}")) for n in range(5000))
    box.write(SPAWNS, lines(*(row for pair in pairs for row in pair)))

    assert box.report()["total"]["spawns"] == 5000


def test_bad_lines_are_counted_and_an_unreadable_file_is_named(box):
    bad = [b'{"timest\n', b"\xff\xfe\n", [1], {"level": "info"}, spawn_row(agent=7), spawn_row(timestamp="noon")]
    bad_runs = [run_row(spawn_row(), requests=[[-1, 0, 0, 0, 0]]), run_row(spawn_row(), served=3)]
    box.write(SPAWNS, b"\xef\xbb\xbf" + lines(spawn_row(), b"\n", *bad, spawn_row(), *bad_runs).replace(b"\n", b"\r\n"))
    os.mkfifo(box.project / RUNS)
    box.write("utf16.jsonl", lines(spawn_row()).decode().encode("utf-16"))

    report = box.report()

    assert (report["total"]["spawns"], report["skipped_lines"]) == (2, 8)
    assert report["unreadable_files"] == [str(box.project / RUNS)]
    assert box.report("utf16.jsonl")["total"]["spawns"] == 1  # as PowerShell's `>` writes it
    assert "does not exist" in box.run("audit", "report", "absent", code=1).err


@pytest.mark.parametrize(
    ("model", "aliases", "off_policy", "cost"),
    [
        ("global.anthropic.claude-sonnet-4-6[1m]", {}, 0, 15),
        ("claude-sonnet-4-5@20250929", {}, 0, 15),
        ("us.anthropic.claude-haiku-4-5-20251001-v1:0", {}, 1, 5.5),
        ("claude-opus-5-6-20261201", {}, 1, 20),
        ("arn:aws:bedrock:us-east-1:1:application-inference-profile/x1", {}, 0, None),
        ("claude-opus-5-6", {"sonnet": "claude-opus-5-6[1m]"}, 0, 20),
        ("house-small", {"sonnet": "house-large", "haiku": "house-small"}, 1, None),
    ],
)
def test_served_models_of_every_spelling(box, model, aliases, off_policy, cost):
    box.write(RUNS, lines(run_row(spawn_row(), model, aliases=aliases)))

    report = box.report()

    assert pick(report["total"], "off_policy", "cost_usd", "unguarded") == (off_policy, cost, 1)
    assert (model in report["unpriced_models"]) == (cost is None)


def test_a_resumed_agents_last_row_stands_and_one_stray_request_is_off_policy(box):
    first = run_row(spawn_row(), "claude-sonnet-5-6")
    stray = {"model": "claude-opus-5-6", "effort": "low", "requests": [MILLION_OUT]}
    box.write(RUNS, lines(first, first | {"served": [*first["served"], stray]}))

    assert pick(box.report()["total"], "runs", "off_policy", "cost_usd", "excess_usd") == (1, 1, 30, 10)


def test_the_users_prices_are_applied_when_reading(box):
    write_sample_logs(box)
    box.write(box.home / ".delegate/_logs/llm_pricing.json", {"claude-fable-5-2": {"input": 1, "output": 11}})

    assert pick(box.report()["agents"]["Explore"], "cost_usd", "excess_usd") == (32, 2)


@pytest.mark.parametrize(
    ("gate", "code"),
    [
        (["--max-drift", "40"], 0),
        (["--max-drift", "39.9%"], 1),
        (["--max-off-policy", "50"], 0),
        (["--max-off-policy", "0"], 1),
        (["--max-drift", "100", "--agent", "nobody"], 1),
        (["--max-off-policy", "100", "--agent", "manager-git"], 1),
    ],
)
def test_gates(box, gate, code):
    write_sample_logs(box)

    done = box.run("model-guard", "audit", "report", "--json", *gate, code=code)

    assert done.json["schema"] == 1
    assert (gate[0] in done.err) == bool(code)


def test_a_gate_fails_when_a_file_could_not_be_read(box):
    write_sample_logs(box)
    box.write("garbled.jsonl", b"\xff\n")

    assert "cannot pass without" in box.run("audit", "report", ".", "garbled.jsonl", "--max-drift", "100", code=1).err


def test_a_path_never_stands_for_the_project_around_it(box):
    write_sample_logs(box)
    box.write(f"artifacts/one/{SPAWNS}", lines(spawn_row()))
    (box.project / "empty").mkdir()

    assert [box.report(path)["total"]["spawns"] for path in ("artifacts/one", "empty")] == [1, 0]


def test_with_no_data_it_says_what_to_do(box):
    assert "model-guard init" in box.run("audit", "report").out
    assert "--all-projects" in box.run("audit", "scan", "--since", "30d").out


@pytest.mark.parametrize("setting", ["valut: ~/vault", "vault: ~/valut"])
def test_a_misspelt_vault_puts_the_prices_in_doubt(box, setting):
    write_sample_logs(box)
    box.write(box.user_config, f"delegate:\n  {setting}\n")

    assert "Your own prices may be missing" in box.run("audit", "report", "--json").err
