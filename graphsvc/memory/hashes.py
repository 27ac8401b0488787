"""The hashes that are keys in the graph. They are stored, so changing one needs a migration."""

import hashlib
import json
import unicodedata

from graphsvc.language.text.terms import fold

SPEAKER_MARK = "@"


def digest(*parts: object) -> str:
    """A key for a sequence of JSON values. Where one part ends is part of what is hashed."""
    encoded = json.dumps(parts, sort_keys=True, separators=(",", ":")).encode()
    return hashlib.blake2b(encoded, digest_size=16).hexdigest()


def fingerprint(text: str) -> str:
    """Equal for texts that differ only in case, spacing or a closing full stop.

    Other punctuation stays: "C#" is not "C++", and "-5" is not "5".
    """
    plain = " ".join(unicodedata.normalize("NFC", text).casefold().replace("’", "'").split())
    return digest(plain.rstrip(".!。 ") or plain)


def speaker_term(speaker: str) -> str:
    """A term that no text can produce, so that a keyword search can favour a speaker's turns."""
    return SPEAKER_MARK + digest(fold(speaker))[:8]


def text_key(text: str) -> str:
    """Equal for a text and for what saving it in another program makes of it."""
    return fingerprint(unicodedata.normalize("NFKC", text))
