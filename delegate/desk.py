"""The former name of `Account`."""

from delegate.account import Account as Desk

__all__ = ["Desk"]
