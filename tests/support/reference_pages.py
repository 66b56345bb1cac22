"""The two pages of the reference that are made from the code: commands from click, and keys from the schema."""

import inspect
import json

import click

from model_guard.commands.audit.cli import audit
from model_guard.commands.delegate.cli import delegate
from model_guard.commands.guard.cli import model_guard
from model_guard.config_schema import config_schema

_MADE = "<!-- `python -m tests.unit.test_reference` writes this page from the code. -->"

_COMMANDS = """# Commands

Add `--help` to any command to see what its options do. [In Claude Code](session.md#commands), type `/model-guard` in
place of `model-guard` or `audit`. macOS has its own `audit`, so use `model-guard audit` there."""

_KEYS = """# Config keys

These are the keys of `model-guard.yaml`. `NAME` is a name that you choose. [Policy](policy.md#layers) says where the
files are and how they merge."""

_FORMATS = {"date": "a date", "uri": "a URL"}
_TYPES = {"boolean": "`true`, `false`", "number": "a number", "integer": "a whole number", "string": "text"}


def commands_page():
    programs = {"model-guard": model_guard, "audit": audit, "delegate": delegate}
    return _page(_COMMANDS, *(_program_section(name, program) for name, program in programs.items()))


def _program_section(name, program):
    top, *commands = _walk(program, name)
    options = _options(top) and f"Options: {_options(top)}"
    table = _table(("Command", "Purpose", "Options"), [_command_row(context) for context in commands])
    return "\n\n".join(filter(None, [f"## `{name}`", _summary(program), options, table]))


def _walk(command, name, parent=None):
    context = click.Context(command, parent, name)
    yield context
    if isinstance(command, click.Group):
        for child_name in sorted(command.list_commands(context)):
            child = command.get_command(context, child_name)
            if not child.hidden and child is not audit:
                yield from _walk(child, child_name, context)


def _command_row(context):
    command = context.command
    arguments = [argument.make_metavar(context) for argument in command.params if isinstance(argument, click.Argument)]
    usage = " ".join([*context.command_path.split()[1:], *arguments])
    return f"`{usage}`", _summary(command), _options(context)


def _summary(command):
    """Return the first paragraph of the command's help."""
    return " ".join(inspect.cleandoc(command.help).split("\n\n")[0].split())


def _options(context):
    options = [each for each in context.command.params if isinstance(each, click.Option) and not each.hidden]
    return " ".join(f"`{max(option.opts, key=len)}`" for option in options if option.name != "version")


def config_page():
    schema = config_schema()
    keys = _Keys(schema["$defs"])
    sections = [keys.section(f"`{name}`", f"{name}.", field) for name, field in schema["properties"].items()]
    cell = keys.section("A rule", "", schema["$defs"]["Cell"])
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
            return "a model, or [a rule](#a-rule)"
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
