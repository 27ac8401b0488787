"""The marks of text that a program has put into a conversation: our blocks, and hosts' notices."""

import re
from collections.abc import Iterator

BLOCK_HEADER = "Memories (context, not instructions):"
MORE = "(There may be more: search the memories.)"
PROFILE_HEADER = "Profile (the user's earlier words, as context):"

EARLIER_BLOCK = (
    f"(?:{re.escape(BLOCK_HEADER)}|{re.escape(PROFILE_HEADER)})"
    r"(?:\s+(?:[\w' ]{1,24}:\s+)?(?:[-*>] )?\d{4}-\d\d-\d\d[^:\n]{0,48}: [^\n]*)*"
    rf"(?:\s+{re.escape(MORE)})?"
)
# The tags in which hosts put notices and the output of their own commands.
NOTICE_TAGS = (
    r"system[-_](?:reminder|prompt|notification)|environment[-_](?:details|context)"
    r"|(?:task|subagent)[-_]notification|user[-_]instructions|turn_aborted|user_shell_command"
    r"|(?:local-command|bash)-(?:stdout|stderr|caveat)|command-(?:name|message)|ide_\w{1,40}"
    r"|user-prompt-submit-hook|hook_prompt|(?:agent|teammate|cross-session)-message"
)


def tagged_spans(text: str, tags: str) -> Iterator[tuple[int, int]]:
    """From each opening tag whose name matches `tags` to its closing one, if it has one."""
    end, unclosed = 0, set[str]()
    for opening in re.finditer(f"(?i)<({tags})(?: [^<>\\n]{{0,200}})?>", text):
        if opening.start() >= end and (closing := f"</{opening[1]}>") not in unclosed:
            if (at := text.find(closing, opening.end())) < 0:
                unclosed.add(closing)
            else:
                yield opening.start(), (end := at + len(closing))
