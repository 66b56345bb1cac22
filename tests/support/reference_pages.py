"""The two pages of the reference that are made from the code: commands from click, and keys from the schema."""

import inspect
import json
import re

import click

from model_guard.commands.audit.cli import audit
from model_guard.commands.delegate.cli import delegate
from model_guard.commands.guard.cli import model_guard
from model_guard.config_schema import config_schema

_MADE = "<!-- `python -m tests.unit.test_reference` writes this page from the code. -->"

_COMMANDS = """# Commands

Every command takes `--help`. `model-guard audit …` is `audit …`, for macOS, which has an `audit` of its own.
[In Claude Code](session.md#commands), `/model-guard` takes the place of both `model-guard` and `audit`."""

_KEYS = """# Config keys

These are the keys of a `model-guard.yaml`. `NAME` stands for a name of your choice. [Policy](policy.md) says where the
files lie and how they merge. See also [Limits](limits.md), [Trials](trials.md) and [Delegation](delegation.md)."""

_FORMATS = {"date": "a date", "uri": "a URL"}
_TYPES = {"boolean": "`true`, `false`", "number": "a number", "integer": "a whole number", "string": "text"}


def commands_page():
    programs = {"model-guard": model_guard, "audit": audit, "delegate": delegate}
    sections = [_command_section(context) for name, program in programs.items() for context in _walk(program, name)]
    return _page(_COMMANDS, *sections)


def _walk(command, name, parent=None):
    context = click.Context(command, parent, name)
    yield context
    if isinstance(command, click.Group):
        for child_name in sorted(command.list_commands(context)):
            child = command.get_command(context, child_name)
            if not child.hidden and child is not audit:
                yield from _walk(child, child_name, context)


def _command_section(context):
    command = context.command
    arguments = [argument.make_metavar(context) for argument in command.params if isinstance(argument, click.Argument)]
    heading = f"{'###' if context.parent else '##'} `{' '.join([context.command_path, *arguments])}`"
    records = [option.get_help_record(context) for option in command.params if _is_listed(option)]
    rows = [(f"`{flags}`", " ".join(meaning.split())) for flags, meaning in filter(None, records)]
    return "\n\n".join(filter(None, [heading, _help_text(command), _table(("Option", "Meaning"), rows)]))


def _is_listed(parameter):
    return isinstance(parameter, click.Option) and parameter.name != "version"


def _help_text(command):
    """click keeps the lines of a paragraph that starts with a backspace, as Markdown does in a fence."""
    text = inspect.cleandoc(command.help or "")
    return re.sub(r"\x08\n(.*?)(?=\n\n|\Z)", r"```text\n\1\n```", text, flags=re.DOTALL)


def config_page():
    schema = config_schema()
    keys = _Keys(schema["$defs"])
    sections = [keys.section(f"`{name}`", f"{name}.", field) for name, field in schema["properties"].items()]
    cell = keys.section("A cell", "", schema["$defs"]["Cell"])
    return _page(_KEYS, sections[0], cell, *sections[1:])


class _Keys:
    def __init__(self, definitions):
        self._definitions = definitions

    def section(self, title, prefix, field):
        shape = self._choices(field)[0]
        table = _table(("Key", "Takes", "Default", "Meaning"), list(self._rows(prefix.rstrip("."), field)))
        introduction = field.get("description") or shape.get("description")
        return "\n\n".join(filter(None, [f"## {title}", introduction, table]))

    def _rows(self, key, field):
        shape = self._choices(field)[0]
        if "properties" in shape:
            for name, child in shape["properties"].items():
                yield from self._row_or_rows(f"{key}.{name}".lstrip("."), child)
        else:
            yield from self._row_or_rows(f"{key}.NAME", shape["additionalProperties"], field.get("description", ""))

    def _row_or_rows(self, key, field, outer_meaning=""):
        meaning = field.get("description", outer_meaning)
        if self._choices(field)[0].get("type") != "object":
            yield f"`{key}`", self._takes(field), _default(field), meaning
        else:
            yield from self._rows(key, field)

    def _choices(self, field):
        choices = field.get("anyOf", [field])
        return [self._definitions[c["$ref"].rpartition("/")[2]] if "$ref" in c else c for c in choices]

    def _takes(self, field):
        choices = self._choices(field)
        first = choices[0]
        if self._definitions["Cell"] in choices:
            return "a model, or [a cell](#a-cell)"
        if "enum" in first:
            return ", ".join(f"`{word}`" for word in first["enum"])
        if "items" in first:
            return f"a list of {self._takes(first['items'])}"
        return _FORMATS.get(first.get("format")) or _TYPES[first["type"]]


def _default(field):
    default = field.get("default", [])
    return "" if default == [] else f"`{default if isinstance(default, str) else json.dumps(default)}`"


def _table(heads, rows):
    lines = ["| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in (heads, *rows)]
    return "\n".join([lines[0], "|---" * len(heads) + "|", *lines[1:]]) if rows else ""


def _page(*parts):
    return "\n\n".join((_MADE, *parts)) + "\n"
