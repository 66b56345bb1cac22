"""Collect a mission's attachments: files, folders, diffs, images, PDFs and piped input."""

import logging
import os
import re
from collections.abc import Iterable
from io import BytesIO
from pathlib import Path

from common.errors import system_reason
from common.i18n import tr
from common.paths import is_within
from delegate import messages
from delegate.credentials.stores import is_credential_store
from delegate.errors import NotSent
from delegate.labels import short_list
from delegate.mission import folders, git
from delegate.mission.diffs import changed_names
from delegate.mission.packet import MAX_MEDIA_BYTES, MAX_TEXT_BYTES, NamedText
from delegate.mission.stdin import read_stdin, stdin_source
from delegate.text import as_text
from delegate.turns import Media
from delegate.vault.layout import is_secret

MAX_PAGES = 1000
PIPE_SECONDS = 3  # how long to wait for the first byte of a pipe that nobody typed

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
    """A mission's attachments. Each `add_` method raises NotSent as soon as the total is over a limit."""

    def __init__(self) -> None:
        self.files: list[NamedText] = []
        self.media: list[Media] = []
        self.paths: set[str] = set()  # the real path of each file that was read
        self.stores: list[str] = []  # the stores of credentials that were named by themselves
        self._left_out: dict[str, str] = {}
        self._stdin_notices: list[str] = []
        self._text_room = MAX_TEXT_BYTES
        self._media_room = MAX_MEDIA_BYTES

    @property
    def is_empty(self) -> bool:
        return not self.media and not any(file.text.strip() for file in self.files)

    def notices(self) -> list[str]:
        """Return the notices about input that was left out. Files that contain keys are always listed in full."""
        sent = {*(file.name for file in self.files), *(media.name for media in self.media)}
        left_out = [(name, reason) for name, reason in self._left_out.items() if name not in sent]
        if len(left_out) > _MOST_NAMED:
            left_out.sort(key=lambda item: item[1] != messages.IS_SECRET)
        names = [f"{name} ({tr(reason)})" for name, reason in left_out]
        most = _MOST_NAMED + sum(reason == messages.IS_SECRET for _, reason in left_out)
        listing = [tr("Left out: {names}", names=short_list(names, most))] if names else []
        return self._stdin_notices + listing

    def add_path(self, path: str) -> None:
        """Attach a file, a folder or a glob, or stdin for `-`."""
        if is_secret(path):
            raise NotSent(tr(messages.SECRET_FILE, path=path))
        if os.path.isdir(path) or folders.is_glob(path):
            self._add_many(path)
        elif os.path.realpath(path) in self.paths:
            return
        elif media_type := _MEDIA_TYPES.get(Path(path).suffix.lower()):
            self._add_media(path, media_type)
        else:
            self._add_text(name_of(path), self.read_text(path), os.curdir if path == "-" else "")

    def add_diff(self, ref: str) -> None:
        """Attach a git diff and the new files. A range such as `a..b` compares two commits, so it has no new files."""
        try:
            top = git.top_from_here()
            diff = git.diff(ref, self._text_room)
            new_files = [] if ".." in ref or "^!" in ref else git.new_files()
            found = [each for path in new_files for each in folders.expand_new(path)]
        except git.GitError as error:
            raise NotSent(
                tr(
                    "Cannot create the git diff ({reason}). Check the current folder and the value of --diff.",
                    reason=self._why(error),
                )
            ) from None
        self._take_text_room(len(diff))
        changes = re.split(rb"(?m)^(?=diff --git )", diff)
        if text := "".join(self._diff_text(change, top) for change in changes):
            self._add_text(f"git diff {ref}".strip(), text, top)
        self._add_found(found)

    def add_piped_input(self, timeout_seconds: float, *, has_room: bool) -> None:
        """Attach or refuse piped input. It is refused alongside other attachments or a ready-made packet."""
        source = stdin_source()
        if source == "begun":
            self._stdin_notices.append(
                tr(
                    "Stdin is a file that another command is reading, so it was left out. To send the rest of it, "
                    "add --file -."
                )
            )
        if source in (None, "begun"):
            return
        may_be_empty = source in ("chance", "inherited")
        patience = PIPE_SECONDS if may_be_empty else timeout_seconds
        try:
            content = read_stdin(self._text_room + 1, first_byte_seconds=patience, seconds=timeout_seconds)
        except TimeoutError:
            raise NotSent(tr(messages.ENDLESS_PIPE)) from None
        if may_be_empty and not (content or b"").strip():
            self._stdin_notices += (
                [
                    tr(
                        "No input arrived on stdin within {seconds} s, so it was left out. To wait for a slow command, "
                        "add --file -.",
                        seconds=PIPE_SECONDS,
                    )
                ]
                if content is None
                else []
            )
            return
        if content is None:
            raise NotSent(tr(messages.ENDLESS_PIPE))
        if source in ("shared", "inherited") or (content and not has_room):
            raise NotSent(
                tr(
                    "Nothing was sent: it is unclear whether stdin is meant for this call. To attach it, add --file "
                    "-. If it is the input of a `while read` loop, add </dev/null."
                )
            )
        self._take_text_room(len(content))
        if not (text := self._decoded(content, "stdin")).strip():
            raise NotSent(
                tr(
                    "Nothing was sent: the piped input is empty. Check that the command before it worked. To send "
                    "without it, add </dev/null."
                )
            )
        self._note_if_store("-")
        self._add_text("stdin", text, os.curdir)

    def read_text(self, path: str) -> str:
        """Read a named file, or stdin for `-`, without changing its line endings."""
        content = self._read(path, self._text_room, messages.TOO_MUCH_TEXT)
        self._take_text_room(len(content))
        self._note_if_store(path)
        return self._decoded(content, name_of(path))

    def _note_if_store(self, path: str) -> None:
        if is_credential_store("/dev/stdin" if path == "-" else path):  # Linux shows there what `< FILE` opened
            self.stores.append(name_of(path))

    def _why(self, error: git.GitError) -> str:
        return tr(error.reason, detail=error.detail)

    def _add_many(self, pattern: str) -> None:
        try:
            found = list(folders.expand(pattern))
        except git.GitError as error:
            raise NotSent(
                tr(
                    "Nothing was sent: cannot tell which files git ignores in {path} ({reason}). List the files one "
                    "by one.",
                    path=pattern,
                    reason=self._why(error),
                )
            ) from None
        if not found and folders.is_glob(pattern):
            raise NotSent(tr("No file matches {pattern}. Check the path.", pattern=pattern))
        self._add_found(found)

    def _add_found(self, found: Iterable[folders.FoundPath]) -> None:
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

    def _add_text(self, name: str, text: str, top: str = "") -> None:
        self._take_text_room(len(name))  # so that empty files come to an end too
        self.files.append(NamedText(name, text, top))

    def _add_media(self, path: str, media_type: str) -> None:
        data = self._read(path, self._media_room, messages.TOO_MUCH_MEDIA)
        self._media_room -= len(data)
        self._note_if_store(path)
        if not data:
            self._left_out[_label(path)] = messages.IS_EMPTY
        elif media_type == "application/pdf":
            pages = self._pdf_pages(data, path)
            self.media.append(Media(name_of(path), media_type, data, len(pages), "\n".join(pages)))
        else:
            self.media.append(Media(name_of(path), media_type, data))

    def _pdf_pages(self, data: bytes, path: str) -> list[str]:
        """Return the text of each page. A small file can contain many pages and much text, and both are billed."""
        from pypdf import PdfReader

        logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # it comments on every blemish
        texts = []
        try:
            pages = PdfReader(BytesIO(data)).pages
            if len(pages) > MAX_PAGES:
                raise NotSent(
                    tr(
                        "{path} is over the limit of {limit} pages. Send only the pages that matter.",
                        path=path,
                        limit=MAX_PAGES,
                    )
                )
            for page in pages:
                text = page.extract_text().encode(errors="replace")
                self._take_text_room(len(text))
                texts.append(text.decode())
        except NotSent:
            raise
        except Exception:  # a damaged file can raise anything
            raise NotSent(
                tr(
                    "{path} is damaged or has a password, so its cost cannot be estimated. Save it as a PDF again.",
                    path=path,
                )
            ) from None
        return texts

    def _diff_text(self, change: bytes, top: str) -> str:
        """Decode one file's change. Git writes the names in UTF-8, and the lines in the file's own encoding."""
        header, mark, hunks = change.partition(b"\n@@")
        names = header.decode(errors="replace")
        text = as_text(mark + hunks)
        if text is None or "\nBinary files " in names:
            self._left_out[("git diff", *changed_names(names, top))[-1]] = messages.IS_BINARY
            return ""
        return names + text

    def _read(self, path: str, room: int, too_large: str) -> bytes:
        if is_secret(path):
            raise NotSent(tr(messages.SECRET_FILE, path=path))
        try:
            with open(0 if path == "-" else path, "rb", closefd=path != "-") as file:
                is_too_large = os.fstat(file.fileno()).st_size > room
                content = b"" if is_too_large else file.read(room + 1)
        except OSError as error:
            raise NotSent(tr(messages.UNREADABLE, path=path, reason=system_reason(error))) from None
        if is_too_large or len(content) > room:
            raise NotSent(tr(too_large))
        self.paths.add(os.path.realpath(path))
        return content

    def _decoded(self, content: bytes, name: str) -> str:
        text = as_text(content)
        if text is None:
            raise NotSent(
                tr(
                    "{path} is not text (UTF-8, UTF-16 or cp949), an image (PNG, JPEG, WebP or GIF) or a PDF. Save "
                    "it in one of those formats.",
                    path=name,
                )
            )
        return text

    def _take_text_room(self, size: int) -> None:
        self._text_room -= size
        if self._text_room < 0:
            raise NotSent(tr(messages.TOO_MUCH_TEXT))


def _starts_binary(path: str) -> bool:
    """Return whether a file starts like a binary one, so that it is skipped without counting as too much text."""
    try:
        with open(path, "rb") as file:
            start = file.read(_SAMPLE_BYTES)
    except OSError:  # reading it in full will say why
        return False
    return b"\0" in start and not start.startswith((b"\xff\xfe", b"\xfe\xff"))


def name_of(path: str) -> str:
    """Return the display name of a named file, or of stdin. A link's name includes its target."""
    if path == "-":
        return "stdin"
    is_link = os.path.islink(path) and os.path.isfile(os.path.realpath(path))  # `<(command)` leads to a pipe
    return f"{_label(path)} -> {_label(os.path.realpath(path))}" if is_link else _label(path)


def _label(path: str) -> str:
    """Return a path that identifies the file without revealing the user's home folder to the vendor."""
    whole = Path(os.path.abspath(path))
    for folder, short in ((Path.cwd(), ""), (Path.home(), "~"), (Path.home().resolve(), "~")):
        if is_within(whole, folder):
            whole = Path(short, *whole.parts[len(folder.parts) :])
            break
    return str(whole).encode(errors="replace").decode()
