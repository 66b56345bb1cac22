"""Load the earlier answers that a follow-up includes, with their missions if the user saves those."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import msgspec

from common import files
from common.i18n import tr
from delegate import messages
from delegate.account import Account
from delegate.errors import NotSent
from delegate.mission.packet import MAX_MEDIA_BYTES, MAX_TEXT_BYTES, UNSAVED_MISSION
from delegate.turns import ThreadMessage
from delegate.vault.answers import SavedAnswer, answer_file, compared_answers, load_answer, saved_answers
from delegate.vault.layout import Vault, prepare_folder

_MAX_STORED_MISSIONS = MAX_TEXT_BYTES + MAX_MEDIA_BYTES * 4 // 3  # media are stored in base64


class _KeptMission(msgspec.Struct):
    v: int
    turn: ThreadMessage


@dataclass(frozen=True)
class Thread:
    last_id: str = ""
    turns: tuple[ThreadMessage, ...] = ()
    file_names: tuple[str, ...] = ()  # the names of the files in its saved missions
    notices: tuple[str, ...] = ()


def keep_mission(vault: Vault, answer_id: str, turn: ThreadMessage) -> None:
    prepare_folder(vault.missions)
    files.replace(str(_mission_file(vault, answer_id)), msgspec.json.encode(_KeptMission(1, turn)), 0o600)


def answers_to_follow(account: Account, answer_id: str, vendors: Collection[str]) -> list[SavedAnswer]:
    """Return the answer with that ID, or this project's last from those vendors, with the rest of its comparison."""
    if answer_id:
        if not (answer := load_answer(account.vault, answer_id)):
            raise NotSent(tr(messages.NO_ANSWER, id=answer_id))
        return [answer]
    own = (answer for answer in saved_answers(account.vault) if answer.project_path == account.project_path)
    if not (last := next((answer for answer in own if not vendors or answer.vendor in vendors), None)):
        raise NotSent(
            tr(
                "This project has no answer to follow up. Find an ID with `delegate history`, and put it after "
                "--continue."
            )
        )
    return compared_answers(account.vault, last)


def thread_ending_in(last: SavedAnswer, account: Account) -> Thread:
    vault = account.vault
    answers = _answers_up_to(last, account)
    missions: dict[str, ThreadMessage | None] = {}
    if account.config["keep_missions"]:
        paths = {answer.id: _mission_file(vault, answer.id) for answer in answers}
        if sum(map(_size, paths.values())) > _MAX_STORED_MISSIONS:
            raise NotSent(tr(messages.LONG_THREAD))
        missions = {answer_id: _load_mission(path) for answer_id, path in paths.items()}
    stand_in = ThreadMessage("user", UNSAVED_MISSION[account.config["language"]])
    turns = [
        turn
        for answer in answers
        for turn in (missions.get(answer.id) or stand_in, ThreadMessage("assistant", answer.text))
    ]
    notices = (
        [
            tr(
                "This follow-up includes the earlier answers ({count}), but not the earlier missions and files, which "
                "were not saved. To save them from now on: delegate init --keep-missions",
                count=len(answers),
            )
        ]
        if stand_in in turns
        else []
    )
    if answers[0].follows:
        notices.append(tr("The answer {id} is no longer saved, so the thread starts after it.", id=answers[0].follows))
    file_names = (name for answer in answers if missions.get(answer.id) for name in answer.files)
    return Thread(last.id, tuple(turns), tuple(file_names), tuple(notices))


def _answers_up_to(last: SavedAnswer, account: Account) -> list[SavedAnswer]:
    """Return the thread's answers, oldest first, as far back as they are still saved."""
    answers = [last]
    size = len(last.text.encode())
    while earlier_id := answers[-1].follows:
        size += _size(answer_file(account.vault, earlier_id))
        if size > MAX_TEXT_BYTES:
            raise NotSent(tr(messages.LONG_THREAD))
        if not (earlier := load_answer(account.vault, earlier_id)):
            break
        answers.append(earlier)
    return answers[::-1]


def _mission_file(vault: Vault, answer_id: str) -> Path:
    return vault.missions / answer_file(vault, answer_id).name


def _load_mission(path: Path) -> ThreadMessage | None:
    try:
        return msgspec.json.decode(files.read_bytes(str(path)), type=_KeptMission).turn
    except (OSError, msgspec.DecodeError):
        return None


def _size(path: Path) -> int:
    return path.stat().st_size if path.is_file() else 0
