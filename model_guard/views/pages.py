"""Filling an HTML template, in which every value is text unless it is marked as markup."""

import sys
from collections.abc import Callable, Mapping
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from model_guard.terminal import one_line
from model_guard.views.columns import count, dollars, percent


def write_template(name: str, filters: Mapping[str, Callable[[Any], str]], **values: object) -> None:
    environment = Environment(
        loader=PackageLoader("model_guard.views", ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"count": count, "percent": percent, "dollars": dollars, "line": one_line, **filters}
    sys.stdout.write(environment.get_template(name).render(values))
