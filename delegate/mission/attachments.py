"""Gathering what goes along with a mission: files, folders, diffs, images, PDFs and piped input."""

import logging
import os
import re
import sys
from collections.abc import Iterable
from io import BytesIO
from pathlib import Path
from threading import Event

from delegate import messages
from delegate.background import in_background
from delegate.errors import NotSent
from delegate.language import Message, Speaker
from delegate.mission import folders, git
from delegate.mission.packet import MAX_MEDIA_BYTES, MAX_TEXT_BYTES, NamedText
from delegate.turns import Media
from delegate.vault.layout import is_secret

MAX_PAGES = 1000
PIPE_SECONDS = 3  # for its first byte

_MEDIA_TYPES = {
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".webp": "image/webp",
    ".gif": "image/gif",
    ".pdf": "application/pdf",
}
_SAMPLE_BYTES = 8000  # as much as git looks at
_MOST_NAMED = 20


class Attachments:
    """Each `add_` stops as soon as the whole is past a limit."""

    def __init__(self, say: Speaker) -> None:
        self.files: list[NamedText] = []
        self.media: list[Media] = []
        self.paths: set[str] = set()  # the real path of each file that was read
        self._say = say
        self._left_out: dict[str, Message] = {}
        self._pipe_was_silent = False
        self._text_room = MAX_TEXT_BYTES
        self._media_room = MAX_MEDIA_BYTES

    @property
    def is_empty(self) -> bool:
        return not self.media and not any(file.text.strip() for file in self.files)

    def notices(self) -> list[str]:
        notices = [self._say(messages.SILENT_PIPE, seconds=PIPE_SECONDS)] if self._pipe_was_silent else []
        names = [f"{name} ({self._say(reason)})" for name, reason in self._left_out.items()]
        if names:
            notices.append(self._say(messages.LEFT_OUT, names=self._say.listing(names, _MOST_NAMED)))
        return notices

    def add_path(self, path: str) -> None:
        """A file, a folder or a glob, or `-` for stdin."""
        if is_secret(path):
            raise NotSent(self._say(messages.SECRET_FILE, path=path))
        if os.path.isdir(path) or folders.is_glob(path):
            self._add_many(path)
        elif os.path.realpath(path) in self.paths:
            return
        elif media_type := _MEDIA_TYPES.get(Path(path).suffix.lower()):
            self._add_media(path, media_type)
        else:
            self._add_text(_label(path), self.read_text(path))

    def add_diff(self, ref: str) -> None:
        """A range such as `a..b` lies between two commits, so it has none of the new files."""
        try:
            diff = git.diff(ref, self._text_room)
            new_files = [] if ".." in ref or "^!" in ref else git.new_files()
        except git.GitError as error:
            raise NotSent(self._say(messages.NO_DIFF, reason=self._say.translated(str(error)))) from None
        self._take_text_room(len(diff))
        if diff:
            changes = re.split(rb"(?m)^(?=diff --git )", diff)
            self._add_text(f"git diff {ref}".strip(), "".join(map(self._diff_text, changes)))
        self._add_found(found for path in new_files for found in folders.walk(path, path.parent, set()))

    def add_piped_input(self, timeout_seconds: float) -> None:
        """A caller may leave a pipe open and never write to it, so one that stays silent is passed over."""
        if sys.stdin is None or sys.stdin.isatty():
            return
        has_spoken = Event()
        reading = in_background(lambda: _read_pipe(self._text_room + 1, has_spoken))
        if not has_spoken.wait(PIPE_SECONDS):
            self._pipe_was_silent = True
            return
        try:
            content = reading.result(timeout_seconds)
        except TimeoutError:
            raise NotSent(self._say(messages.ENDLESS_PIPE)) from None
        except OSError:  # `nohup` leaves a stdin that cannot be read
            return
        self._take_text_room(len(content))
        if (text := self._decoded(content, "stdin")).strip():
            self._add_text("stdin", text)

    def read_text(self, path: str) -> str:
        """A file, or stdin for `-`, with its line ends as they are."""
        content = self._read(path, self._text_room, messages.TOO_MUCH_TEXT)
        self._take_text_room(len(content))
        return self._decoded(content, _label(path))

    def _add_many(self, pattern: str) -> None:
        try:
            found = list(folders.expand(pattern))
        except git.GitError as error:
            reason = self._say.translated(str(error))
            raise NotSent(self._say(messages.IGNORED_UNKNOWN, path=pattern, reason=reason)) from None
        if not found and folders.is_glob(pattern):
            raise NotSent(self._say(messages.NO_MATCH, pattern=pattern))
        self._add_found(found)

    def _add_found(self, found: Iterable[folders.Found]) -> None:
        for path, reason in found:
            if reason:
                self._left_out[_label(str(path))] = reason
            elif os.path.realpath(path) not in self.paths:
                self._add_if_text(str(path))

    def _add_if_text(self, path: str) -> None:
        text = None
        if Path(path).suffix.lower() not in _MEDIA_TYPES and not _starts_binary(path):
            content = self._read(path, self._text_room, messages.TOO_MUCH_TEXT)
            text = as_text(content)
        if text is None:
            self.paths.discard(os.path.realpath(path))
            self._left_out[_label(path)] = messages.IS_BINARY
        else:
            self._take_text_room(len(content))
            self._add_text(_label(path), text)

    def _add_text(self, name: str, text: str) -> None:
        self._take_text_room(len(name))  # so that empty files come to an end too
        self.files.append(NamedText(name, text))

    def _add_media(self, path: str, media_type: str) -> None:
        data = self._read(path, self._media_room, messages.TOO_MUCH_MEDIA)
        self._media_room -= len(data)
        if not data:
            self._left_out[_label(path)] = messages.IS_EMPTY
        elif media_type == "application/pdf":
            pages = self._pdf_pages(data, path)
            self.media.append(Media(_label(path), media_type, data, len(pages), "\n".join(pages)))
        else:
            self.media.append(Media(_label(path), media_type, data))

    def _pdf_pages(self, data: bytes, path: str) -> list[str]:
        """The text of each. A small file can hold many pages and much text, and both are billed."""
        from pypdf import PdfReader

        logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # it comments on every blemish
        texts = []
        try:
            pages = PdfReader(BytesIO(data)).pages
            if len(pages) > MAX_PAGES:
                raise NotSent(self._say(messages.TOO_MANY_PAGES, path=path, limit=MAX_PAGES))
            for page in pages:
                text = page.extract_text().encode(errors="replace")
                self._take_text_room(len(text))
                texts.append(text.decode())
        except NotSent:
            raise
        except Exception:  # a damaged file can raise anything
            raise NotSent(self._say(messages.BAD_PDF, path=path)) from None
        return texts

    def _diff_text(self, change: bytes) -> str:
        """One file's change. Git writes the names in UTF-8, and the lines as the file has them."""
        header, mark, hunks = change.partition(b"\n@@")
        names = header.decode(errors="replace")
        text = as_text(mark + hunks)
        if text is None or "\nBinary files " in names:
            self._left_out[names.partition("\n")[0].rpartition(" b/")[2]] = messages.IS_BINARY
            return ""
        return names + text

    def _read(self, path: str, room: int, too_large: Message) -> bytes:
        if is_secret(path):
            raise NotSent(self._say(messages.SECRET_FILE, path=path))
        try:
            with open(0 if path == "-" else path, "rb", closefd=path != "-") as file:
                is_too_large = os.fstat(file.fileno()).st_size > room
                content = b"" if is_too_large else file.read(room + 1)
        except OSError as error:
            raise NotSent(self._say(messages.UNREADABLE, path=path, reason=error)) from None
        if is_too_large or len(content) > room:
            raise NotSent(self._say(too_large))
        self.paths.add(os.path.realpath(path))
        return content

    def _decoded(self, content: bytes, name: str) -> str:
        text = as_text(content)
        if text is None:
            raise NotSent(self._say(messages.NOT_TEXT, path=name))
        return text

    def _take_text_room(self, size: int) -> None:
        self._text_room -= size
        if self._text_room < 0:
            raise NotSent(self._say(messages.TOO_MUCH_TEXT))


def as_text(content: bytes) -> str | None:
    """UTF-8, UTF-16 or cp949 as text, and anything else as None."""
    from charset_normalizer import from_bytes

    readings = from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp949"], threshold=100, preemptive_behaviour=False)
    # Left to itself, the library takes some short UTF-8 for cp949.
    reading = min(readings, key=lambda reading: reading.encoding != "utf_8", default=None)
    return None if reading is None or "\0" in str(reading) else str(reading)


def _starts_binary(path: str) -> bool:
    """So that a large binary file is left out unread, and does not count as too much text."""
    try:
        with open(path, "rb") as file:
            start = file.read(_SAMPLE_BYTES)
    except OSError:  # reading it in full will say why
        return False
    return b"\0" in start and not start.startswith((b"\xff\xfe", b"\xfe\xff"))


def _read_pipe(limit: int, has_spoken: Event) -> bytes:
    content = bytearray()
    try:
        while len(content) < limit and (chunk := os.read(0, 1 << 16)):
            has_spoken.set()
            content += chunk
    finally:
        has_spoken.set()
    return bytes(content)


def _label(path: str) -> str:
    """Enough to tell two files apart, without telling the vendor the user's home folder."""
    if path == "-":
        return "stdin"
    label = os.path.abspath(path).removeprefix(os.getcwd() + os.sep).replace(os.path.expanduser("~"), "~", 1)
    return label.encode(errors="replace").decode()
