"""Define when the saver acts. The replay predicts with these rules, so the session must follow the same ones."""

IDLE_SECONDS = 120  # from the end of a turn until `compact_at` compacts
PING_MARGIN_SECONDS = 30  # how long before the cache expires a ping is sent, or `compact_idle_at` compacts
KEPT_TOKENS = 12_000  # what follows the first prompt after a compaction: the summary and the last exchange
REREAD_TOKENS = 12_000  # files that the model reads again after one


def frees_half(context: int, first_prompt: int, kept: int = KEPT_TOKENS) -> bool:
    """Return whether compacting a context of so many tokens would free at least half of it."""
    return context >= 2 * (first_prompt + kept)


def is_worth_pinging_in_a_turn(prompt: int, read: int) -> bool:
    """Return whether a ping pays during a tool call, given how much of its prompt the last request read.

    There the client can merge the ping into the last message. What that request added is then billed as input.
    """
    return 2 * read >= prompt
