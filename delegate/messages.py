"""The words of `delegate`, in the configured language."""

from decimal import ROUND_HALF_UP, Decimal
from importlib.resources import files

import yaml

from common.errors import UserError
from resolver.config.yaml_file import Loader

CATALOG: dict[str, dict[str, str]] = yaml.load((files("delegate") / "messages.yaml").read_bytes(), Loader)


class NotSent(UserError):
    """Wrong usage or config, no key, a key in the packet, or no usable ledger."""

    exit_code = 2


class NeedsConsent(NotSent):
    exit_code = 3


class Messages:
    def __init__(self, language: str) -> None:
        self.language = language

    def __call__(self, name: str, /, **values: object) -> str:
        shown = {key: amount(value) if isinstance(value, Decimal) else value for key, value in values.items()}
        return CATALOG[name][self.language].format_map(shown)


def rounded(value: Decimal) -> Decimal:
    return value.quantize(Decimal("0.01"), ROUND_HALF_UP)


def amount(value: Decimal) -> str:
    return f"{rounded(value):,}".removesuffix(".00")
