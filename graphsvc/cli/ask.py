"""`graphsvc ask`."""

import sys
from dataclasses import dataclass

from graphsvc.cli.connecting import connected
from graphsvc.settings import Settings
from graphsvc.shared.limits import check_text


@dataclass(frozen=True)
class Ask:
    question: str
    user: str
    agent: str | None
    group: str | None
    max_chars: int
    max_items: int
    rerank: bool
    profile_chars: int
    url: str | None

    async def run(self, settings: Settings) -> None:
        check_text(self.question, "question")
        async with connected(self.url, settings, writes=False) as client:
            own = client.within(user_id=self.user, agent_id=self.agent, group_id=self.group)
            block = await own.context(
                self.question,
                max_chars=self.max_chars,
                max_items=self.max_items,
                rerank=self.rerank,
                profile_chars=self.profile_chars,
            )
            if text := f"{block.profile}\n\n{block.text}".strip():
                print(text, flush=True)
            else:
                print("Nothing relevant is known.", file=sys.stderr)
