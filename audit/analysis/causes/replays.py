"""How each request's tokens would have been billed under another setting. A change is the new counts less the old."""

from collections.abc import Iterator, Sequence

from audit.analysis.causes.context import CONVERSATION, OUTPUT, READ, WRITE_1H, WRITE_5M, Step, billed_as
from claude_code.billing import Tokens
from claude_code.cost_settings import COMPACTS_EARLY_BY, LIFETIMES

WINDOWS = (100_000, 200_000, 400_000)
SUMMARY_TOKENS = 5_000  # what the model writes to compact
KEPT_TOKENS = 25_000  # what follows the start-up afterwards: the summary, the last turn and files that are read again

Changes = dict[str, Tokens]  # by the setting's value: a lifetime or a window


def changes(steps: Sequence[Step]) -> list[Changes]:
    """For each step."""
    found: list[Changes] = []
    lifetime = ""
    for step in steps:
        if step.lifetime == "5m":
            found.append({"1h": cached_for_an_hour(step)})
        else:
            found.append({"5m": cached_for_five_minutes(step, was_kept_an_hour=lifetime == "1h")})
        lifetime = step.lifetime
    for window in WINDOWS:
        for place, change in compacted_at(window, steps):
            found[place][str(window)] = change
    return found


def cached_for_an_hour(step: Step) -> Tokens:
    """Every write is dearer, and what expired within the hour is read, unless the prompt had changed as well."""
    tokens = step.request.tokens
    is_spared = step.reason == "expired" and step.pause <= LIFETIMES["1h"] and not step.has_shrunk
    spared = step.rebuilt if is_spared else 0
    return Tokens(0, 0, spared, -tokens.cache_write_5m, tokens.cache_write_5m - spared)


def cached_for_five_minutes(step: Step, *, was_kept_an_hour: bool) -> Tokens:
    """Every write is cheaper, and what was read after a longer pause is written again."""
    tokens = step.request.tokens
    lost = tokens.cache_read if was_kept_an_hour and step.pause > LIFETIMES["5m"] else 0
    return Tokens(0, 0, -lost, tokens.cache_write_1h + lost, -tokens.cache_write_1h)


def compacted_at(window: int, steps: Sequence[Step]) -> Iterator[tuple[int, Tokens]]:
    """An estimate: it takes the work to go on as it did, on a shorter prompt."""
    threshold = window - COMPACTS_EARLY_BY
    dropped = 0
    for place, step in enumerate(steps):
        prompt = step.prompt
        if not prompt or (not dropped and prompt <= threshold):
            continue
        droppable = max(prompt - step.startup - KEPT_TOKENS, 0)
        dropped = 0 if step.is_compacted else min(dropped, droppable)
        change = list(Tokens())
        for _, kind, count in billed_as([(CONVERSATION, dropped)], step.request.tokens):
            change[kind] -= count
        if prompt - dropped > threshold and droppable - dropped > KEPT_TOKENS:
            change[OUTPUT] += SUMMARY_TOKENS  # this prompt is answered with a summary, and a short one follows it
            change[READ] += step.startup
            change[WRITE_1H if step.lifetime == "1h" else WRITE_5M] += KEPT_TOKENS
            dropped = droppable
        if dropped:
            yield place, Tokens(*change)
