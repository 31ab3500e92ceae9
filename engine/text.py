"""Counting in words, and comparing names."""

import unicodedata


def counted(number: int, noun: str) -> str:
    """Such as "1 file" and "2 patients or images"."""
    plural = " or ".join(f"{word}s" for word in noun.split(" or "))
    return f"{number:,} {noun if number == 1 else plural}"


def folded(name: str) -> str:
    """Two names that fold alike are one file on Windows or macOS."""
    return unicodedata.normalize("NFC", name).casefold()
