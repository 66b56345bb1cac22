"""The Korean catalogues match the source, and a message is translated only when it should be.

python -m tests.unit.test_translations AREA    adds the new messages to AREA.po, and removes its unused ones
"""

import ast
import json
import pickle
import plistlib
import sys
from collections import defaultdict
from functools import cache
from pathlib import Path
from string import Formatter

import jinja2.ext
import polib
import pytest

from claude_code.language import language_of, user_language
from common import i18n
from common.i18n import Translatable, localize, tr, tr_n, use_language
from model_guard.install.managed import PACKAGES

ROOT = Path(__file__).parents[2]
KOREAN = Path(i18n.LOCALE_FOLDER, "ko")
MARKERS = {"tr": 1, "tr_n": 2, "N_": 1, "Translatable": 1}  # how many of the arguments are message IDs


def marked_calls():
    """Yield the file and the message ID arguments of each call in the source and the templates."""
    for path in (path for package in PACKAGES for path in sorted((ROOT / package).rglob("*"))):
        if path.suffix == ".jinja":
            template = jinja2.Environment().parse(path.read_text(encoding="utf-8"))
            for _, marker, strings in jinja2.ext.extract_from_ast(template, list(MARKERS), babel_style=False):
                yield path, [ast.Constant(string) for string in strings[: MARKERS[marker]]]
        elif path.suffix == ".py" and "i18n" in (source := path.read_text(encoding="utf-8")):
            for node in ast.walk(ast.parse(source)):
                if isinstance(node, ast.Call) and getattr(node.func, "id", "") in MARKERS:
                    yield path, node.args[: MARKERS[node.func.id]]


def hides_a_literal(node):
    """Return whether an expression builds or chooses a text that is not marked. Choosing among marked ones is fine."""
    if isinstance(node, ast.IfExp):
        return any(isinstance(branch, ast.Constant) or hides_a_literal(branch) for branch in (node.body, node.orelse))
    return isinstance(node, ast.JoinedStr | ast.BinOp)


@cache
def source_messages():
    """Return each message ID with its plural, which is "" for most."""
    messages = {}
    for path, arguments in marked_calls():
        for argument in arguments:
            assert not hides_a_literal(argument), (
                f"{path}:{argument.lineno}: a message ID must be one literal. Use {{placeholders}}."
            )
        if arguments and all(isinstance(argument, ast.Constant) for argument in arguments):
            singular, *plural = (argument.value for argument in arguments)
            messages[singular] = "".join(plural) or messages.get(singular, "")
    return messages


@cache
def entries():
    return [entry for path in sorted(KOREAN.glob("*.po")) for entry in polib.pofile(str(path))]


def translation(entry):
    return entry.msgstr or entry.msgstr_plural.get(0, "")


def placeholders(text):
    return {(name, spec, conversion) for _, name, spec, conversion in Formatter().parse(text) if name is not None}


def test_every_message_has_a_translation():
    assert source_messages().keys() - {entry.msgid for entry in entries() if entry.translated()} == set()


def test_every_translation_is_used():
    assert {(entry.msgid, entry.msgid_plural) for entry in entries()} - source_messages().items() == set()


def test_a_translation_has_the_placeholders_of_its_message():
    mismatched = [e.msgid for e in entries() if placeholders(translation(e)) != placeholders(e.msgid_plural or e.msgid)]
    assert mismatched == []


def test_a_message_in_two_areas_has_one_translation():
    translations = defaultdict(set)
    for entry in entries():
        translations[entry.msgid].add(translation(entry))
    assert {message: found for message, found in translations.items() if len(found) > 1} == {}


@pytest.fixture
def sample_catalogue(tmp_path, monkeypatch):
    (tmp_path / "ko").mkdir()
    (tmp_path / "ko/broken.po").write_bytes(b"msgid \xff")
    (tmp_path / "ko/sample.po").write_text(
        'msgid "Stopped: {reason}"\nmsgstr "중지됨: {reason}"\n\n'
        'msgid "over ${usd:.2f}"\nmsgstr "${usd:.2f} 초과"\n\n'
        'msgid "Hello {name}"\nmsgstr "안녕하세요 {nome"\n\n'
        'msgid "{count} run"\nmsgid_plural "{count} runs"\nmsgstr[0] "실행 {count}건"\n',
        encoding="utf-8",
    )
    monkeypatch.setattr(i18n, "LOCALE_FOLDER", str(tmp_path))
    monkeypatch.setattr(i18n, "_catalogue", cache(i18n._catalogue.__wrapped__))
    with use_language("ko"):
        yield


@pytest.mark.usefixtures("sample_catalogue")
class TestTranslating:
    def test_plurals(self):
        assert tr_n("{count} run", "{count} runs", 2) == "실행 2건"
        with use_language("en"):
            assert [tr_n("{count} run", "{count} runs", n) for n in (0, 1, 2)] == ["0 runs", "1 run", "2 runs"]

    def test_a_missing_or_broken_translation_gives_english(self):
        assert (tr("Goodbye {name}", name="{x}"), tr("Hello {name}", name="Kim")) == ("Goodbye {x}", "Hello Kim")

    def test_a_translatable_is_english_until_it_is_shown(self):
        message = Translatable("Stopped: {reason}", reason=Translatable("over ${usd:.2f}", usd=5))

        assert json.dumps(message) == '"Stopped: over $5.00"'
        assert localize(message) == localize(pickle.loads(pickle.dumps(message))) == "중지됨: $5.00 초과"


@pytest.mark.parametrize(
    ("setting", "variables", "language"),
    [
        *((name, {"LANG": "en_US.UTF-8"}, "ko") for name in ("korean", " Korean", "ko", "ko-KR", "한국어", "한글로")),
        *((name, {"LANG": "ko_KR.UTF-8"}, "en") for name in ("English", "japanese", "Konkani")),
        ("", {"LANG": "ko_KR.UTF-8"}, "ko"),
        ("", {"LANG": "ko_KR.UTF-8", "LC_ALL": "C"}, "en"),
        ("", {"LANG": "en_US.UTF-8", "LC_MESSAGES": "ko_KR"}, "ko"),
    ],
)
def test_the_setting_comes_before_the_locale(monkeypatch, setting, variables, language):
    monkeypatch.setattr("os.environ", variables)

    assert language_of(setting) == language


def test_macos_is_asked_when_no_variable_names_a_locale(box, monkeypatch):
    preferences = box.home / "Library/Preferences/.GlobalPreferences.plist"
    preferences.parent.mkdir(parents=True)
    monkeypatch.setattr("os.environ", {"HOME": str(box.home), "USERPROFILE": str(box.home)})
    monkeypatch.setattr("sys.platform", "darwin")

    assert language_of("") == "en"
    preferences.write_bytes(plistlib.dumps({"AppleLanguages": ["ko-KR", "en-US"]}, fmt=plistlib.FMT_BINARY))
    assert language_of("") == "ko"


def test_the_projects_setting_comes_before_the_users(box, monkeypatch):
    monkeypatch.setattr("os.environ", box.env | {"CLAUDE_PROJECT_DIR": str(box.project), "USERPROFILE": str(box.home)})

    box.write(box.home / ".claude/settings.json", '{"language": "korean"}')
    assert user_language() == "ko"
    box.write(".claude/settings.json", '{"language": "english"}')
    assert user_language() == "en"


def update(area):
    """Bring one catalogue up to date with the source."""
    messages = source_messages()
    catalogue = polib.pofile(str(KOREAN / f"{area}.po"), wrapwidth=0)
    catalogue[:] = [entry for entry in catalogue if messages.get(entry.msgid) == entry.msgid_plural]
    known = {(entry.msgid, entry.msgid_plural) for entry in entries()}
    for singular, plural in messages.items():
        if (singular, plural) not in known:
            catalogue.append(
                polib.POEntry(msgid=singular, msgid_plural=plural, msgstr_plural={0: ""} if plural else {})
            )
    catalogue.save(newline="\n")
    print(f"{catalogue.fpath}: {len(catalogue.untranslated_entries())} to translate")


if __name__ == "__main__":
    update(sys.argv[1])
