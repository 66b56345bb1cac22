"""Locate the keys, the ledger and the saved answers in the vault."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TypedDict

from common.paths import is_within

SECRETS = "_secrets"


class _NamesVault(TypedDict):
    """The part of the config that is needed here."""

    vault: str


@dataclass(frozen=True)
class Vault:
    root: Path

    @classmethod
    def at(cls, folder: str) -> Vault:
        return cls(Path(os.path.expanduser(folder)).absolute())

    @classmethod
    def of(cls, config: _NamesVault) -> Vault:
        return cls.at(os.environ.get("DELEGATE_VAULT") or config["vault"])

    @classmethod
    def nearest(cls, start: Path) -> Vault | None:
        return next((cls(folder) for folder in (start, *start.parents) if cls(folder).keys.is_file()), None)

    @property
    def keys(self) -> Path:
        return self.root / SECRETS / ".env"

    @property
    def ledger(self) -> Path:
        return self.root / "_logs" / "llm_usage.jsonl"

    @property
    def ledger_table(self) -> Path:
        return self.ledger.with_suffix(".md")

    @property
    def prices(self) -> Path:
        return self.ledger.with_name("llm_pricing.json")

    @property
    def results(self) -> Path:
        return self.root / "_results"

    @property
    def missions(self) -> Path:
        return self.root / "_missions"

    def owns(self, path: str) -> bool:
        folders = (self.keys.parent, self.ledger.parent, self.results, self.missions)
        return any(is_within(Path(path).resolve(), folder.resolve()) for folder in folders)

    def key_owner(self, configured: Vault) -> Vault | None:
        """Return the vault that this one's key file links into, if that vault has a different ledger."""
        if not self.keys.is_file():
            return None
        linked = Vault(self.keys.resolve().parent.parent)
        for other in (configured, linked) if linked.ledger.parent.is_dir() else (configured,):
            has_same_keys = other.keys.is_file() and other.keys.samefile(self.keys)
            if has_same_keys and other.ledger.resolve() != self.ledger.resolve():
                return other
        return None


def prepare_folder(folder: Path) -> None:
    """Create a folder that git ignores, since a vault may be inside a repository."""
    if not folder.is_dir():
        folder.mkdir(0o700, parents=True, exist_ok=True)
        (folder / ".gitignore").write_bytes(b"*\n")


def is_secret(path: str) -> bool:
    return any(part.lower() == SECRETS for part in (*Path(path).absolute().parts, *Path(os.path.realpath(path)).parts))
