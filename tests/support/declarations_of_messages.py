"""The TypeScript declarations of the server's messages. Running this module writes them again."""

from pathlib import Path

from msgspec import inspect

from hooks.server import messages

MESSAGES_FILE = Path(__file__).parents[2] / "hooks" / "mod" / "types" / "messages.d.ts"
_SCALARS = {
    inspect.StrType: "string",
    inspect.IntType: "number",
    inspect.FloatType: "number",
    inspect.BoolType: "boolean",
    inspect.NoneType: "null",
    inspect.AnyType: "unknown",
    inspect.RawType: "Message",
}


def message_declarations():
    structs = {}
    exchanges = [
        *_exchanges("Message", "Answers", messages.ANSWERS, structs),
        *_exchanges("Job", "Outcomes", messages.OUTCOMES, structs),
    ]
    for root in (messages.Batch, messages.Replies, messages.Message, messages.Job):
        _spell(inspect.type_info(root), structs)
    parts = [
        "// Made from hooks/server/messages.py by `python -m tests.support.declarations_of_messages`.\n",
        *exchanges,
        *(structs[name] for name in sorted(structs)),
    ]
    return "\n".join(parts)


def _exchanges(union, table, answers, structs):
    rows = "".join(f"  {sent.__name__}: {_spell(inspect.type_info(got), structs)}\n" for sent, got in answers.items())
    yield f"export type {union} = {' | '.join(sent.__name__ for sent in answers)}\n"
    yield f"export type {table} = {{\n{rows}}}\n"


def _spell(kind, structs):
    match kind:
        case inspect.StructType(cls=cls):
            if cls.__name__ not in structs:
                tag = f'  type: "{kind.tag}"\n' if kind.tag else ""
                fields = "".join(
                    f"  {field.name}{'' if field.required else '?'}: {_spell(field.type, structs)}\n"
                    for field in kind.fields
                )
                structs[cls.__name__] = f"export type {cls.__name__} = {{\n{tag}{fields}}}\n"
            return cls.__name__
        case inspect.UnionType(types=members):
            return " | ".join(_spell(member, structs) for member in members)
        case inspect.LiteralType(values=values):
            return " | ".join(f'"{value}"' for value in values)
        case inspect.ListType(item_type=item):
            return f"Array<{_spell(item, structs)}>"
        case inspect.DictType(value_type=value):
            return f"Record<string, {_spell(value, structs)}>"
    return _SCALARS[type(kind)]


if __name__ == "__main__":
    MESSAGES_FILE.write_bytes(message_declarations().encode())
