"""Errors whose message is written for the user: it names the file, the cause and the cure."""

from collections.abc import Iterable


class MorphoError(Exception):
    """An input cannot be used."""


class UsageError(MorphoError):
    """Options are invalid or contradict each other."""


def some_of(items: Iterable[object], most: int = 5) -> str:
    """List the first few items for a message, and count the rest."""
    names = [str(item) for item in items]
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest
