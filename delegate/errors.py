"""Define the two errors with which `delegate` refuses to send, each with its exit code."""

from common.errors import UserError


class NotSent(UserError):
    """Nothing was sent, because of wrong usage or config, no key, a key in the packet, or no usable ledger."""

    exit_code = 2


class NeedsConsent(NotSent):
    exit_code = 3
