"""Content to PDF through a Typst template. The content goes in as data, so text stays text."""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, Final

import typst

ARCHIVAL: Final = "a-2b"  # PDF/A, which also refuses a character that no font can draw


class Typesetter:
    def __init__(self, template: Path) -> None:
        self._template = template.read_bytes()
        self._compiler = typst.Compiler(font_paths=typst.Fonts())
        self._can_draw = cache(self._try_drawing)

    def pdf(self, content: Mapping[str, Any]) -> bytes:
        """A character that none of this computer's fonts has is given by its number instead."""
        text = json.dumps(content, ensure_ascii=False)
        numbers = {
            ord(character): f"[U+{ord(character):04X}]"
            for character in set(text)
            if not character.isascii() and not self._can_draw(character)
        }
        inputs = {"content": text.translate(numbers), "fonts-missing": json.dumps(bool(numbers))}
        return self._compile(self._template, inputs)

    def _try_drawing(self, character: str) -> bool:
        try:
            self._compile(b"#sys.inputs.character", {"character": character})
        except (typst.TypstError, UnicodeEncodeError):
            return False
        return True

    def _compile(self, source: bytes, inputs: dict[str, str]) -> bytes:
        pdf = self._compiler.compile(
            source, format="pdf", sys_inputs=inputs, pdf_standards=ARCHIVAL
        )
        assert isinstance(pdf, bytes)
        return pdf
