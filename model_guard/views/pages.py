"""Fill an HTML template, in which every value is text unless it is marked as markup."""

import sys
from collections.abc import Callable, Mapping
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from common.i18n import current_language, tr
from model_guard.terminal import is_shown_elsewhere, one_line
from model_guard.views.columns import count, dollars, money, percent


def write_template(name: str, filters: Mapping[str, Callable[[Any], str]], **values: object) -> None:
    environment = Environment(
        loader=PackageLoader("model_guard.views", ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"count": count, "percent": percent, "dollars": dollars, "money": money, "line": one_line}
    environment.filters |= {"command": _command, **filters}
    environment.globals |= {"tr": tr, "language": current_language()}
    sys.stdout.write(environment.get_template(name).render(values))


def _command(command: str) -> str:
    """Return a suggested command as the user types it: after `/model-guard`, if that is what wrote the page."""
    if is_shown_elsewhere():
        command = "/model-guard " + command.removeprefix("model-guard ").removeprefix("audit ")
    return one_line(command)
