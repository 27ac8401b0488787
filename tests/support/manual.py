"""The code samples in the manual."""

import re
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"


def samples(page, language="graphql"):
    fenced = re.findall(r"```(\w*)\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)
    return [text for name, text in fenced if name == language]
