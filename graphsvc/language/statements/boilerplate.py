"""Finds what a host or gateway adds to a conversation, and no one in it has said."""

import json
import re
from collections.abc import Iterator
from itertools import islice

from graphsvc.language.text.roles import is_reply
from graphsvc.language.text.segments import Span, plain_spaces
from graphsvc.shared.injected import EARLIER_BLOCK, NOTICE_TAGS, tagged_spans

_SYSTEM_ROLES = "system", "developer"
# A host's heartbeat is a tag, a token or a whole turn. A sentence that opens so is a person's.
_NOT_A_MESSAGE = re.compile(
    r"\A\W{0,4}(?:HEARTBEAT_OK\b(?![ \t]+[a-z])|NO_REPLY\W*\Z"
    r"|(?i:heartbeat(?:[ _:-]+(?:check|poll|ping|tick|ok))?(?:\s*[\])>]|\W*(?:\d{4}-[\W\dTZ]*)?\Z)"
    r"|(?:ping|pong|keep-?alive)\W*\Z|system(?: prompt| message)?\]|system prompt:))"
    r"|\b(?i:reply|respond|answer)(?: \w+){0,2} \W?HEARTBEAT_OK\b"
)
_EARLIER_BLOCK = re.compile(EARLIER_BLOCK)
_INJECTED_TAGS = rf"(?:relevant[-_])?memor(?:y|ies)(?:[-_]context)?|{NOTICE_TAGS}"
_OBJECT = re.compile(
    r"^(?:[^\n{]{0,60}\b(?i:metadata|info|sender|envelope)\b[^\n{]{0,40}\s)?"
    r"(?P<fence>```\w*\s+)?(?=\{\s*\")",
    re.MULTILINE,
)
_FENCE_END = re.compile(r"\s*```")
_ROUTING_KEY = re.compile(
    r"(?:message|msg|chat|conversation|thread|session|channel|sender|user|group|guild|team|update"
    r"|reply_?to|account)_?(?:id|key|label|type|name|ts)|channel|sender|from|to|provider|platform"
    r"|surface|gateway|timestamp|ts|username|label|is_?group\w*|was_?mentioned",
    re.IGNORECASE,
)
_BODY = re.compile(r'"(?:text|message|content|body)"\s*:\s*"((?:[^"\\]|\\.)*)"')
_MAX_PARTS = 16


def without_boilerplate(text: str, role: str | None) -> str:
    """The text with its boilerplate blanked, so the rest keeps its place. A note has no role."""
    if role is not None and (role.lower() in _SYSTEM_ROLES or _NOT_A_MESSAGE.search(text[:600])):
        return ""
    text = plain_spaces(text)
    spans = [match.span() for match in islice(_EARLIER_BLOCK.finditer(text), _MAX_PARTS)]
    if role is not None:
        spans += islice(tagged_spans(text, _INJECTED_TAGS), _MAX_PARTS)
    if role is not None and not is_reply(role):
        spans += _routing(text)
    for start, end in spans:
        text = text[:start] + "\n" * (end - start) + text[end:]
    return text


def _routing(text: str) -> Iterator[Span]:
    """Each JSON object that is mostly routing keys, with its caption, less any message in it."""
    for match in islice(_OBJECT.finditer(text), _MAX_PARTS):
        try:
            value, end = json.JSONDecoder().raw_decode(text, match.end())
        except (ValueError, RecursionError):
            continue
        routing = sum(bool(_ROUTING_KEY.fullmatch(key)) for key in value)
        if routing < max(2, len(value) / 2 - 1):
            continue
        if match["fence"] and (fence := _FENCE_END.match(text, end)):
            end = fence.end()
        if body := _BODY.search(text, match.end(), end):
            yield from ((match.start(), body.start(1)), (body.end(1), end))
        else:
            yield match.start(), end
