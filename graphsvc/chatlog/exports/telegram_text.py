"""The text of a Telegram message: a list of spans, or a `rich_message`, which is a tree."""

from typing import Any

_MARKS = {"strikethrough": "~{}~", "pre": "```\n{}\n```"}
_TASKS = {"checked": "[x] ", "unchecked": "[ ] "}


def inline_text(node: Any) -> str:
    if isinstance(node, list):
        return "".join(map(inline_text, node))
    if not isinstance(node, dict):
        return "" if node is None else str(node)
    text, address = inline_text(node.get("text", node.get("source"))), node.get("href")
    text = _MARKS.get(str(node.get("type")), "{}").format(text)
    return f"{text} ({address})" if address and address != text else text


def rich_text(node: Any) -> str:
    """As Markdown. A kind of block that is not known still gives its text and its children."""
    if isinstance(node, list):
        return "\n\n".join(filter(None, map(rich_text, node)))
    if not isinstance(node, dict) or node.get("type") == "thinking":
        return ""
    own = inline_text(node.get("text"))
    items = (
        f"- {_TASKS.get(str(each.get('task_state')), '')}{text}"
        for each in _objects(node.get("items"))
        if (text := rich_text(each))
    )
    rows = (
        " | ".join(inline_text(cell) for cell in _objects(row.get("cells")))
        for row in _objects(node.get("rows"))
    )
    parts = (
        inline_text(node.get("title")),
        f"```\n{own}\n```" if node.get("type") == "code" else own,
        "\n".join(items),
        "\n".join(rows),
        rich_text(node.get("blocks")),
        inline_text(node.get("caption")),
    )
    return "\n\n".join(filter(None, parts))


def _objects(value: Any) -> list[dict[str, Any]]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []
