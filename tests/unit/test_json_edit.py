"""Settings keep their author's formatting."""

import json

import pytest

from common.files import read_object
from model_guard.install.json_edit import edited
from model_guard.install.settings import SettingsFile

HAND_WRITTEN = [
    "{}",
    " { }\n\n",
    "{\n}\n",
    '{"model":"opus"}',
    '{ "permissions" : { "deny" : [ ] } , "n" : 1.50e3 }',
    '{\r\n\t"permissions": {"deny": ["a" , "a",\r\n\t\t"b"]},\r\n\r\n\t"x": "\\uD55C\\/ 글"\r\n}',
    '{\n    "permissions": {\n        "deny": [\n        ]\n    }\n}\n',
    '{ "permissions": 1\n, "permissions": {"allow": ["}", "\\"]"]}\n}',
]


@pytest.mark.parametrize("text", HAND_WRITTEN)
def test_undoing_a_change_gives_the_same_text(text):
    data = json.loads(text)
    data.setdefault("permissions", {}).setdefault("deny", []).append("ours")
    data["hooks"] = {"Stop": [{"hooks": []}]}

    changed = edited(text, data)

    assert json.loads(changed) == data
    assert edited(changed, json.loads(text)) == text
    assert changed.count("\r\n") == (changed.count("\n") if "\r\n" in text else 0)


@pytest.mark.parametrize("indent", [2, 4, "\t"])
@pytest.mark.parametrize(
    "new",
    [{}, {"b": {"c": [2]}}, {"a": "x", "b": {"c": [2, {"d": [3]}, 1], "e": {"f": None}}}, {"a": [], "b": {"c": []}}],
)
def test_a_file_that_a_program_wrote_stays_in_that_programs_style(indent, new):
    old = {"a": True, "b": {"c": [1, 2], "e": {}}}

    assert edited(json.dumps(old, indent=indent), new) == json.dumps(new, indent=indent)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp949"])
def test_a_settings_file_keeps_its_encoding(tmp_path, encoding):
    path = tmp_path / "settings.json"
    path.write_bytes(original := '{"env": {"이름": "똠방각하"}}'.encode(encoding))
    file = SettingsFile.read(str(path))

    file.save(file.data() | {"model": "opus"})
    assert read_object(str(path))["model"] == "opus"
    SettingsFile.read(str(path)).save(file.data())

    assert path.read_bytes() == original
