"""Report an error from `delegate` in the user's language, with keys redacted, and as JSON on request."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import click

from claude_code.project import current_project
from common.errors import UserError, system_reason
from common.i18n import ENGLISH, localize, tr
from delegate import messages
from delegate.account import Account
from delegate.config import load_config
from delegate.credentials.scanning import without_credentials
from delegate.environment import with_sandbox_advice
from delegate.errors import NeedsConsent, NotSent
from delegate.sending.dispatch import Delivery
from delegate.vault.answers import Result
from delegate.vault.keys import REDACTED
from model_guard.commands.delegate.usage_errors import explain_usage_error, usage_lines
from model_guard.install.bootstrap import add_delegation_libraries
from model_guard.terminal import say, say_json

# Keys of the context's `meta`
MODELS = "delegate.models"  # the recipients, whose model is "" until it is chosen
WANTS_JSON = "delegate.json"


@contextmanager
def errors_explained(ctx: click.Context) -> Iterator[None]:
    try:
        yield
    except click.exceptions.NoArgsIsHelpError:
        raise
    except click.UsageError as error:
        say(usage_lines(error.ctx or ctx), err=True)
        _fail(ctx, NotSent(explain_usage_error(error)))
    except UserError as error:
        _fail(ctx, error)
    except (click.Abort, KeyboardInterrupt):
        _fail(ctx, UserError(tr("Aborted.")))
    except OSError as error:
        if error.errno == errno.EPIPE:  # click ends quietly on that
            raise
        unreadable = tr(messages.UNREADABLE, path=error.filename or ".", reason=system_reason(error))
        _fail(ctx, NotSent(with_sandbox_advice(unreadable)))


def _fail(ctx: click.Context, error: UserError) -> None:
    """Print the error and exit. It is redacted first, since it may quote a mission that contains a key."""
    message, spending = localize(error), None
    with suppress(UserError, OSError):
        account = Account(current_project())
        spending = account.spending_so_far() if ctx.meta[WANTS_JSON] else None
        message = account.keys.redact(message)
    if not isinstance(error, NeedsConsent):  # NeedsConsent quotes nothing, and must name its files in full
        message = add_delegation_libraries(wait=True) or without_credentials(message, REDACTED)
    if ctx.meta[WANTS_JSON]:
        kind = "needs_consent" if isinstance(error, NeedsConsent) else "not_sent"
        models = ctx.meta.get(MODELS) or [("gpt", "")]
        results = [Result(vendor=name, model=model, error=message, error_kind=kind) for name, model in models]
        say_json(Delivery(results, [], spending).as_json())
    say(tr("Error: {message}", message=message), err=True)
    ctx.exit(error.exit_code)


def configured_language() -> str:
    """Return `delegate.language`, which takes the place of the client's setting for these commands."""
    try:
        return load_config(current_project())["language"]
    except (UserError, OSError):  # the working folder is gone
        return ENGLISH
