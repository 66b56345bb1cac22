"""Render `audit why` as one HTML file, with no script and no network."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from audit.analysis.causes.answer import WhyAnswer
from audit.analysis.causes.close_up import Moment
from model_guard.views import why_words as words
from model_guard.views.pages import write_template

_MOST_ROWS = 10


class Chart(NamedTuple):
    """A chart in which a request is one unit wide, and a token is one unit high."""

    highest: int
    areas: list[tuple[str, str]]  # each cause with its outline, the tallest first so that the others cover it
    rebuilds: list[tuple[int, Moment]]


def write_page(answer: WhyAnswer, notes: list[str]) -> None:
    close_up = answer.close_up
    tables = [words.most_expensive_steps(close_up, _MOST_ROWS), words.repeats(close_up, _MOST_ROWS)] if close_up else []
    if answer.is_pool:
        tables.append(words.by_label(answer.explanation))
    if len(answer.explanation.runs) > 1:
        tables.append(words.most_expensive_runs(answer.explanation, _MOST_ROWS))
    moments = close_up.moments if close_up else []
    write_template(
        "why.html.jinja",
        {},
        answer=answer,
        words=words,
        moments=moments,
        chart=_chart(moments),
        tables=tables,
        notes=notes,
    )


def _chart(moments: Sequence[Moment]) -> Chart | None:
    highest = max((moment.step.prompt for moment in moments), default=0)
    if not highest:
        return None
    tops = zip(*(accumulate(moment.context.values()) for moment in moments), strict=True)
    outlines = ("".join(f"V{highest - top}h1" for top in layer) for layer in tops)
    areas = [
        (str(cause), f"M0 {highest}{path}V{highest}z") for cause, path in zip(moments[0].context, outlines, strict=True)
    ]
    return Chart(highest, areas[::-1], [(place, moment) for place, moment in enumerate(moments) if moment.step.rebuilt])
