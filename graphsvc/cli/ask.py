"""`graphsvc ask`."""

import sys
from dataclasses import dataclass
from datetime import UTC, datetime

from graphsvc.bootstrap import open_service
from graphsvc.limits import check_text
from graphsvc.memory.inputs import Budget, Filter, Held
from graphsvc.memory.retrieval.request import SearchRequest
from graphsvc.memory.scope import Scope
from graphsvc.settings import Settings


@dataclass(frozen=True)
class Ask:
    question: str
    user: str
    agent: str | None
    max_chars: int
    max_items: int
    rerank: bool
    profile_chars: int

    async def run(self, settings: Settings) -> None:
        check_text(self.question, "question")
        scope, budget = Scope(self.user, self.agent), Budget(self.max_chars, self.max_items)
        held = Held(self.profile_chars)
        async with open_service(settings, join=True, writes=False, is_brief=True) as service:
            request = SearchRequest(scope, self.question, datetime.now(UTC), Filter())
            block = await service.recall.context(request, budget, held, rerank=self.rerank)
            if text := f"{block.profile.text}\n\n{block.text}".strip():
                print(text, flush=True)
            else:
                print("Nothing relevant is known.", file=sys.stderr)
