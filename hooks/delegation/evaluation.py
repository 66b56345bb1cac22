"""Make Claude report an outside answer with its own evaluation, since the answer is only reference material."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from delegate.session import Announcement


_HEADINGS = {"ko": "💡 Claude 메타평가", "en": "💡 Claude meta-evaluation"}
# A heading starts a line or follows the lamp emoji, and no sentence continues from it.
_SECTION = r"(?:^|💡)[^\w\n]*(?:\d\W+)?(?:claude(?:의|'s)? )?(?:메타 ?평가|meta[ -]?evaluation)(?! ?\w)([^📍💰]*)"
_EXCUSE = r"생략|건너|스킵|않겠|안 ?하겠|필요 ?없|skip|omit|n/a|none|not needed|no need"
_LONGEST_EXCUSE = 60


def reminder(call: Announcement) -> str:
    whole_text = f" Your tool's output may be cut: Read {call['whole_text']} for all of it."
    return (
        f"Report this outside answer as the delegate-llm skill says, with your own critique under "
        f'"{_HEADINGS[call["language"]]}" and the cost line. `delegate show {call["id"]}` prints it again '
        f"for free; do not send the mission again.{whole_text if call['whole_text'] else ''}"
    )


def has_evaluation(reply: str) -> bool:
    """Return whether the reply has the heading, with more under it than an excuse for skipping the evaluation."""
    sections = re.findall(_SECTION, reply.lower(), re.MULTILINE)
    bodies = [" ".join(re.findall(r"[\w/]+", section)) for section in sections]
    return any(len(body) > _LONGEST_EXCUSE or (body and not re.search(_EXCUSE, body)) for body in bodies)
