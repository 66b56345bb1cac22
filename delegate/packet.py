"""The packet: the six labelled lines that are all a vendor ever sees."""

import re
import sys
from dataclasses import dataclass
from functools import cached_property

from delegate import messages
from delegate.errors import NotSent
from delegate.language import Speaker
from delegate.vault import is_secret

MAX_BYTES = 4 * 1024 * 1024
LABELS = ("TO", "ROLE", "CONTEXT", "TASK", "FORMAT", "CONSTRAINT")

_DEFAULTS = {
    "ko": {
        "ROLE": "해당 분야의 전문가",
        "CONTEXT": "없음",
        "FORMAT": "결론을 먼저 쓰고 근거를 덧붙인 마크다운",
        "CONSTRAINT": "반드시 한국어로 답하세요. 단, TASK가 다른 언어로 요구한 결과물은 그 언어로 쓰세요.",
    },
    "en": {
        "ROLE": "An expert in the task's field",
        "CONTEXT": "None",
        "FORMAT": "Markdown, with the conclusion first and then the reasons",
        "CONSTRAINT": "Answer in English, except for a deliverable that the TASK wants in another language.",
    },
}


@dataclass(frozen=True)
class Mission:
    task: str
    role: str = ""
    context: str = ""
    files: tuple[tuple[str, str], ...] = ()  # name and text
    shape: str = ""

    @cached_property
    def is_packet(self) -> bool:
        labels = re.findall(rf"^({'|'.join(LABELS)}) ?:", self.task.lstrip(), re.MULTILINE)
        return self.task.lstrip().startswith("TO") and set(labels) == set(LABELS)

    def packet(self, model: str, language: str) -> str:
        if self.is_packet:
            return self.task
        attachments = (f"--- {name} ---\n{text}\n--- end of {name} ---" for name, text in self.files)
        context = "\n".join(filter(None, (self.context, *attachments)))
        given = {"TO": model, "ROLE": self.role, "CONTEXT": context, "TASK": self.task, "FORMAT": self.shape}
        return "\n".join(f"{label}: {given.get(label) or _DEFAULTS[language][label]}" for label in LABELS)


def read_text(path: str, say: Speaker) -> str:
    """A file, or stdin for `-`, with its line ends as they are."""
    if is_secret(path):
        raise NotSent(say(messages.SECRET_FILE, path=path))
    try:
        with open(sys.stdin.fileno() if path == "-" else path, "rb", closefd=path != "-") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise NotSent(say(messages.TOO_LARGE))
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise NotSent(say(messages.NOT_TEXT, path="stdin" if path == "-" else path)) from None
    except OSError as error:
        raise NotSent(say(messages.UNREADABLE, path=path, reason=error.strerror)) from None
