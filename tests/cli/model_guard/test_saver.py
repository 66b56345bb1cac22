"""`model-guard saver`, and the other places that offer it."""

from pathlib import Path

import pytest

from audit.analysis.causes.proposal import Plan, Proposal
from audit.journal import open_journal
from common.i18n import use_language
from model_guard.views.saver import describe_proposal
from tests.support.planting import days_ago, with_a_warm_cache, with_long_tasks
from tests.support.records import Transcripts
from tests.support.teams import Machine

LEDGER = Path(__file__).parents[2] / "stored/saver-1/ledger.jsonl"
OFF = {"keep_warm": 0, "compact_at": 0, "compact_idle_at": 0}


@pytest.fixture
def long_session(box):
    with_long_tasks(Transcripts(box)).as_main()


def saver(box, *arguments, **options):
    return box.run("model-guard", "saver", *arguments, **options)


def settings(box):
    return saver(box, "--json").json["settings"]


@pytest.mark.usefixtures("long_session")
def test_the_proposal_is_turned_on_once_and_off_again(box):
    box.write(box.user_config, "# mine\nllm:\n  profile: low\n")
    proposal = saver(box, "--json").json["proposal"]
    shown = saver(box).out

    assert proposal["saving_usd"] > proposal["saving_without_compaction_usd"] > 0
    assert proposal == box.run("audit", "why", "--json").json["saver"]
    assert f"about ${proposal['saving_usd']:.2f}" in " ".join(shown.split())
    assert max(map(len, shown.splitlines())) <= 80
    assert "  model-guard saver\n" in box.run("audit", "scan").out

    assert "summary" in saver(box, "on").out
    assert saver(box, "--json").json == {
        "settings": {key: proposal[key] for key in OFF},
        "proposal": None,
        "keep_warm": {"pings": 0, "cost_usd": 0, "rewrites_avoided": 0, "saved_usd": 0, "suspended": False},
        "compaction": {"count": 0, "cost_usd": 0, "estimated_saving_usd": 0},
    }
    assert "The saver is on" in saver(box, "on").out
    saver(box, "off")
    assert (settings(box), box.user_config.read_text()) == (OFF, "# mine\nllm:\n  profile: low\n")


@pytest.mark.usefixtures("long_session")
def test_pings_alone(box):
    # Five returns read 67,500 to 267,500 tokens and do not write them. Those pauses and the last have two pings each.
    saving = 0.8375 * 4.8 - 2 * (0.8375 + 0.3175) * 0.2 - 12 * 0.00002
    assert saver(box, "--json").json["proposal"]["saving_without_compaction_usd"] == pytest.approx(saving)
    saver(box, "on", "--no-compact")
    assert settings(box) == OFF | {"keep_warm": 2}


@pytest.mark.usefixtures("long_session")
@pytest.mark.parametrize("off", [{"autoCompactEnabled": False}, {"idleCompaction": False}])
def test_no_compaction_is_proposed_to_a_user_who_switched_it_off(box, off):
    box.write(box.claude_folder / "settings.json", off)
    assert {key: saver(box, "--json").json["proposal"][key] for key in OFF} == OFF | {"keep_warm": 2}


def test_a_headless_run_is_neither_compacted_nor_kept_warm_between_turns(box):
    session = Transcripts(box)
    session.common["entrypoint"] = "sdk-cli"
    with_long_tasks(session).as_main()
    assert saver(box, "--json").json["proposal"] is None


@pytest.mark.parametrize("entrypoint", ["claude-desktop", "claude-vscode"])
def test_outside_a_terminal_only_pings_are_proposed(box, entrypoint):
    session = Transcripts(box)
    session.common["entrypoint"] = entrypoint
    with_long_tasks(session).as_main()
    assert {key: saver(box, "--json").json["proposal"][key] for key in OFF} == OFF | {"keep_warm": 2}


def test_only_the_last_30_days_count_unless_more_are_asked_for(box):
    with_long_tasks(Transcripts(box), start=days_ago(40)).as_main()
    assert "No session of the last 30 days" in saver(box).out
    assert "  model-guard saver on --since 20" in saver(box, "--since", "60d").out


def test_with_nothing_to_gain_it_is_turned_on_only_with_a_figure(box):
    with_a_warm_cache(Transcripts(box), days_ago(1)).as_main()
    assert "not worth turning on" in " ".join(saver(box, "on", code=1).err.split())
    assert not box.user_config.exists()
    assert "model-guard init" in saver(box, "on", "--keep-warm", "3", "--compact-at", "150k").out
    assert settings(box) == OFF | {"keep_warm": 3, "compact_at": 150_000}
    saver(box, "on", "--no-compact")
    assert settings(box) == OFF | {"keep_warm": 3}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("on --compact-at 150", "150k"),
        ("on --keep-warm many", "number of pings"),
        ("on --no-compact --compact-at 150k", "contradicts"),
        ("of", "off"),
    ],
)
def test_a_typo_changes_nothing(box, arguments, message):
    assert message in saver(box, *arguments.split(), code=2).err
    assert not box.user_config.exists()


def test_it_names_a_file_that_overrides_the_users(box):
    box.write(".claude/model-guard.yaml", "saver: {keep_warm: 0}\n")
    assert "saver.keep_warm stays 0, because" in saver(box, "on", "--keep-warm", "2").out


def test_what_the_saver_has_done_is_read_from_a_version_1_ledger(box):
    box.write(box.claude_folder / "agent-model-guard/saver/ledger.jsonl", LEDGER.read_bytes() + b'{"v":1,"ti')
    box.write(box.user_config, "saver: {keep_warm: 2}\n")

    done, shown = saver(box, "--json").json, " ".join(saver(box).out.split())

    assert list(done["keep_warm"].values()) == [3, pytest.approx(1.06), 1, pytest.approx(-0.1), True]
    assert done["compaction"] == {"count": 1, "cost_usd": 0.15, "estimated_saving_usd": 0.35}
    assert "requests have lost $0.10. Requests sent: 3, for $1.06. Cache rebuilds avoided: 1." in shown
    assert "compaction has saved $0.35 (an estimate)" in shown
    assert "Keep-alive requests are paused" in shown
    assert saver(box, "--json", "--since", "2027-01-02").json["keep_warm"]["pings"] == 2
    saver(box, "on")
    assert saver(box, "--json").json["keep_warm"] == done["keep_warm"] | {"suspended": False}


@pytest.mark.parametrize(("client", "is_too_old"), [("2.1.340", True), ("2.1.358", False)])
def test_an_offer_of_the_saver_says_when_the_client_is_too_old(tmp_path, client, is_too_old):
    machine = Machine(tmp_path, "alice")
    with_long_tasks(Transcripts(machine)).as_main()
    machine.told("s1")
    with machine.running():
        open_journal("s1").append("mod", "", {"state": "served", "client": client})

    for command in ("scan", "why", "why --format html"):
        shown = " ".join(machine.run(*command.split()).stdout.split())
        assert "model-guard saver" in shown
        assert ("`claude update`" in shown) == is_too_old


@pytest.mark.parametrize(
    ("language", "mid_task", "subscription"),
    [
        ("en", "is full: 3 times with your current settings, and 1 time with these.", "price stays the same"),
        ("ko", "현재 설정에서는 3회, 제안한 설정에서는 1회입니다.", "구독 요금은 그대로이고"),
    ],
)
def test_mid_task_compaction_and_a_subscription_are_named_where_they_apply(language, mid_task, subscription):
    def described(now, proposed, *, is_subscription):
        plan = Plan(OFF | {"compact_at": 150_000}, 1, 0.5, 5, proposed)
        proposal = Proposal(plan, None, 2, 2, now, 0, is_subscription)
        with use_language(language):
            return list(describe_proposal(proposal, "", "", is_on=False))

    plain = described(0, 0, is_subscription=False)
    first, second = (line for line in described(3, 1, is_subscription=True) if line not in plain)

    assert mid_task in first
    assert subscription in second
