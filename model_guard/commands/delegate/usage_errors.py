"""A slip on the command line, in the user's language. Click's errors are told apart by their types."""

import click

from delegate import messages
from delegate.language import Message, Speaker


class Mistyped(click.BadParameter):
    """A value that one of our own types refuses."""

    def __init__(self, wanted: Message, typed: str) -> None:
        super().__init__(wanted.en.format(typed=repr(typed)))
        self.wanted = wanted
        self.typed = typed


def usage_lines(ctx: click.Context, say: Speaker) -> str:
    usage = " ".join((ctx.command_path, *ctx.command.collect_usage_pieces(ctx)))
    return say(messages.USAGE, usage=usage, command=ctx.command_path)


def explained(error: click.UsageError, say: Speaker) -> str:
    if say.language == "en":
        return error.format_message()
    match error:
        case click.NoSuchOption():
            return _with_guesses(f"없는 옵션입니다: {error.option_name!r}.", error.possibilities)
        case click.NoSuchCommand():
            slip = f"없는 명령입니다: {error.command_name!r}. 미션은 --mission 옵션으로 전달해 주세요."
            return _with_guesses(slip, error.possibilities)
        case click.BadOptionUsage():
            return f"{error.option_name!r} 옵션에 필요한 값이 빠졌거나, 필요 없는 값이 붙어 있습니다."
        case click.MissingParameter(param=click.Parameter() as parameter):
            return f"{parameter.get_error_hint(error.ctx)} 값이 필요합니다."
        case click.BadParameter(param=click.Parameter() as parameter):
            return f"{parameter.get_error_hint(error.ctx)} 값이 잘못되었습니다. {_wanted(error, parameter.type, say)}"
    return "명령이 빠졌거나 필요 없는 인수가 있습니다. 띄어 쓴 값은 따옴표로 감싸 주세요."


def _with_guesses(slip: str, guesses: list[str] | None) -> str:
    return f"{slip} 혹시 {', '.join(guesses)} 아닌가요?" if guesses else slip


def _wanted(error: click.BadParameter, kind: object, say: Speaker) -> str:
    if isinstance(error, Mistyped):
        return say(error.wanted, typed=repr(error.typed))
    match kind:
        case click.Choice():
            return f"다음 가운데 하나를 써 주세요: {', '.join(kind.choices)}."
        case click.IntRange():
            return f"{kind.min} 이상{f', {kind.max:,} 이하' if kind.max else ''}의 정수로 적어 주세요."
        case click.Path():
            return f"읽을 수 있는 {'파일' if kind.file_okay else '폴더'}의 경로를 적어 주세요."
    return ""
