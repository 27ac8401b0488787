"""Tells from a turn's role who took it. A role that names no program is a person's."""

import re
from functools import lru_cache

_HOST = "tool|function|system|developer|observation|ipython"
_ASSISTANT = "assistant|agent|ai|bot|chatbot|model|llm|gpt|chatgpt"

# For a role in lower case, such as "tool_result". Neo4j reads this expression too.
REPLY_ROLE = f"(?s)(?:.*[^a-z])?(?:{_HOST}|{_ASSISTANT})s?(?:message|result|call)?(?:[^a-z].*)?"
_REPLY_ROLE = re.compile(REPLY_ROLE)
_HOST_ROLE = re.compile(_HOST)


@lru_cache(maxsize=256)
def is_reply(role: str | None) -> bool:
    """Whether a turn in this role is an assistant's or a tool's. A note has none."""
    return role is not None and bool(_REPLY_ROLE.fullmatch(role.lower()))


def is_host(role: str | None) -> bool:
    """Whether it is a tool's or the system's."""
    return is_reply(role) and bool(_HOST_ROLE.search((role or "").lower()))
