"""Counting in words, and comparing names."""

import unicodedata


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def folded(name: str) -> str:
    """Two names that fold alike are one file on Windows or macOS."""
    return unicodedata.normalize("NFC", name).casefold()
