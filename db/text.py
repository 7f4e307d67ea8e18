"""Users' text, as the store keeps it."""

import unicodedata


def stored_text(text: str) -> str:
    """One spelling for accents, whichever system made them; bytes that are not UTF-8 as escapes."""
    return unicodedata.normalize("NFC", text.encode(errors="backslashreplace").decode())
