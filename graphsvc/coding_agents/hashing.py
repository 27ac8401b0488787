"""A short hash of a text."""

# hashlib would first load OpenSSL, which takes 10 ms, and then give this same function.
from _blake2 import blake2b


def short_hash(text: str, size: int) -> str:
    return blake2b(text.encode(errors="replace"), digest_size=size).hexdigest()
