"""The hooks' short cut to our own modules."""

import importlib.util

import pytest

from model_guard import entry


def place(spec):
    return spec.origin, spec.cached, spec.submodule_search_locations


@pytest.mark.parametrize("name", ["hooks", "hooks.events", "hooks.events.context", "common.files"])
def test_a_module_of_ours_is_where_python_would_find_it(name):
    assert place(entry._OurModules().find_spec(name, None)) == place(importlib.util.find_spec(name))


@pytest.mark.parametrize("name", ["json", "hooksmith", "email.common"])
def test_any_other_is_left_to_python(name):
    assert entry._OurModules().find_spec(name, None) is None


def test_a_folder_that_an_earlier_release_left_does_not_hide_a_module(tmp_path, monkeypatch):
    (tmp_path / "hooks/session/__pycache__").mkdir(parents=True)
    monkeypatch.setattr(entry, "_INSTALLATION", str(tmp_path))

    assert entry._OurModules().find_spec("hooks.session", None).origin == str(tmp_path / "hooks/session.py")
