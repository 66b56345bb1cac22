"""Explain a mistake on the command line in the user's language. Click's errors are told apart by their types."""

import click

from common.i18n import tr


class InvalidValue(click.BadParameter):
    """A value that one of our own option types rejects, with a message that is already translated."""


def usage_lines(ctx: click.Context) -> str:
    usage = " ".join((ctx.command_path, *ctx.command.collect_usage_pieces(ctx)))
    return tr("Usage: {usage}\nTry '{command} --help' for help.\n", usage=usage, command=ctx.command_path)


def explain_usage_error(error: click.UsageError) -> str:
    match error:
        case click.NoSuchOption():
            return _with_guesses(tr("No such option {name!r}.", name=error.option_name), error.possibilities)
        case click.NoSuchCommand():
            message = tr("No such command {name!r}. Pass a mission with --mission.", name=error.command_name)
            return _with_guesses(message, error.possibilities)
        case click.BadOptionUsage():
            return tr("Option {name!r} is missing its value, or does not take one.", name=error.option_name)
        case click.MissingParameter(param=click.Parameter() as parameter):
            return tr("Missing value for {name}.", name=parameter.get_error_hint(error.ctx))
        case click.BadParameter(param=click.Parameter() as parameter):
            hint = error.message if isinstance(error, InvalidValue) else _expected(parameter.type)
            return tr("Invalid value for {name}: {hint}", name=parameter.get_error_hint(error.ctx), hint=hint)
    return tr("A command is missing, or there is an extra argument. Quote any value that contains spaces.")


def _with_guesses(message: str, guesses: list[str] | None) -> str:
    return tr("{message} Did you mean {guesses}?", message=message, guesses=", ".join(guesses)) if guesses else message


def _expected(kind: object) -> str:
    match kind:
        case click.Choice():
            return tr("Use one of: {choices}.", choices=", ".join(kind.choices))
        case click.IntRange(max=None):
            return tr("Use a whole number, {least} or more.", least=kind.min)
        case click.IntRange():
            return tr("Use a whole number from {least} to {most:,}.", least=kind.min, most=kind.max)
        case click.Path(file_okay=True):
            return tr("Use the path of a readable file.")
        case click.Path():
            return tr("Use the path of a readable folder.")
    return ""
