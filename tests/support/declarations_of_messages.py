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
    kinds = {message.__name__: answer for message, answer in messages.ANSWERS.items()}
    answers = "".join(f"  {name}: {_spell(inspect.type_info(kind), structs)}\n" for name, kind in kinds.items())
    for root in (messages.Batch, messages.Replies, messages.Message):
        _spell(inspect.type_info(root), structs)
    parts = [
        "// Made from hooks/server/messages.py by `python -m tests.support.declarations_of_messages`.\n",
        f"export type Message = {' | '.join(kinds)}\n",
        f"export type Answers = {{\n{answers}}}\n",
        *(structs[name] for name in sorted(structs)),
    ]
    return "\n".join(parts)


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
