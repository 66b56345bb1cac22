"""Build the packet: the six labelled lines that contain all the text of a mission that a vendor sees."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from delegate.mission.diffs import changed_names, line_at, split_changes
from delegate.turns import Media

MAX_TEXT_BYTES = 4 * 1024 * 1024
MAX_MEDIA_BYTES = 12 * 1024 * 1024  # in base64, and with the text, this stays within Gemini's 20 MB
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
# Stands in for an earlier mission that was not saved.
UNSAVED_MISSION = {
    "ko": "(이전 요청은 저장되어 있지 않습니다. 그때의 답변만 이어집니다.)",
    "en": "(The earlier request was not kept. Only your answer to it follows.)",
}


class NamedText(NamedTuple):
    name: str
    text: str
    top: str = ""  # where a diff's names start, for one that stands for the files it changes. A saved patch is a file

    def by_file(self) -> list["NamedText"]:
        """Split a diff into one part for each file, under that file's name."""
        changes = split_changes(self.text) if self.top else []
        files = (NamedText((self.name, *changed_names(text, self.top))[-1], text, self.top) for text in changes)
        return list(files) or [self]

    def place(self, offset: int) -> str:
        is_change = self.top and changed_names(self.text)
        line = line_at(self.text, offset) if is_change else self.text.count("\n", 0, offset) + 1
        return f"{self.name}:{line}"


@dataclass(frozen=True)
class Mission:
    task: str
    role: str = ""
    context: str = ""
    shape: str = ""
    files: tuple[NamedText, ...] = ()
    media: tuple[Media, ...] = ()
    task_file: str = ""  # the name of the file that the task came from

    @cached_property
    def is_packet(self) -> bool:
        labels = re.findall(rf"^({'|'.join(LABELS)}) ?:", self.task.lstrip(), re.MULTILINE)
        return self.task.lstrip().startswith("TO") and set(labels) == set(LABELS)

    def packet(self, model: str, language: str) -> str:
        if self.is_packet:
            return self.task
        files = (f"--- {name} ---\n{text}\n--- end of {name} ---" for name, text, _ in self.files)
        media = (f"--- {media.name} (attached) ---" for media in self.media)
        context = "\n".join(filter(None, (self.context, *files, *media)))
        given = {"TO": model, "ROLE": self.role, "CONTEXT": context, "TASK": self.task, "FORMAT": self.shape}
        return "\n".join(f"{label}: {given.get(label) or _DEFAULTS[language][label]}" for label in LABELS)

    def file_names(self) -> list[str]:
        """Return the names of all attachments, including each file that a diff changes."""
        texts = (part.name for file in self.files for part in file.by_file())
        return list(filter(None, dict.fromkeys((self.task_file, *texts, *(media.name for media in self.media)))))

    def parts(self) -> list[NamedText]:
        """Return all the user's text in the packet, under the names that they know it by."""
        options = {"--role": self.role, "--context": self.context, "--format": self.shape}
        options["--file"] = "\n".join((*(file.name for file in self.files), *(media.name for media in self.media)))
        task = NamedText(self.task_file or "--mission", self.task)
        return [task, *(NamedText(name, text) for name, text in options.items()), *self.files]
