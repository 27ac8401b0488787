"""The AGENT action: one turn of an agent, with its memory, its thread and Safe Wipe."""

import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from itertools import accumulate

from pydantic import BaseModel, ValidationError

from graphsvc.language.models.chat import ChatModel, Message, ToolCall
from graphsvc.language.models.usage import UsageMeter, estimate_tokens
from graphsvc.language.text.secrets import with_masks
from graphsvc.memory.agents import Agent, AgentRepository
from graphsvc.memory.context.block import Block, Reason
from graphsvc.memory.context.prompt import Session, sections
from graphsvc.memory.context.recall import Recall
from graphsvc.memory.inputs import Budget, Filter, Held
from graphsvc.memory.key_scope import KeyScope
from graphsvc.memory.lifecycle.safe_wipe import KEEP_LAST, MARKER, SafeWipe
from graphsvc.memory.records import NewTurn, Thread
from graphsvc.memory.repository import MemoryRepository
from graphsvc.memory.retrieval.request import SearchRequest
from graphsvc.memory.scope import Scope
from graphsvc.memory.write.writer import MemoryWriter
from graphsvc.runtime import clock
from graphsvc.shared.errors import ActionError, InvalidInputError, LimitExceededError
from graphsvc.shared.limits import MAX_TEXT_CHARS, PROFILE_CHARS, check_size
from graphsvc.workflows.records import CheckpointType, Run

MAX_TOOL_ROUNDS = 8
TOOL = "add_checkpoint"

_LEARNED = Filter(kinds=["checkpoint", "step_reflection", "checkpoint_summary"])
_TOOLS: list[Message] = [
    {
        "type": "function",
        "function": {
            "name": TOOL,
            "description": "Note something that later steps, and later runs, should know.",
            "parameters": {
                "type": "object",
                "properties": {
                    "type": {
                        "type": "string",
                        "enum": ["OBSERVATION", "DECISION", "INSIGHT", "ERROR"],
                    },
                    "text": {"type": "string", "description": "One sentence that stands alone."},
                },
                "required": ["type", "text"],
            },
        },
    }
]


class _Note(BaseModel):
    type: str
    text: str


@dataclass(frozen=True)
class AgentTurnExecutor:
    agents: AgentRepository
    memories: MemoryRepository
    writer: MemoryWriter
    recall: Recall
    safe_wipe: SafeWipe
    chat: ChatModel
    add_checkpoint: Callable[[str, CheckpointType, str, int], Awaitable[object]]
    default_window: int

    async def take(
        self,
        run: Run,
        agent_id: str | None,
        text: str,
        id: str,
        meter: UsageMeter,
        *,
        in_step: bool,
    ) -> str:
        """A hook's turn has a thread of its own and no tool, so it can set off no other hook.

        An entry of a loop reads the run's thread, and is recorded in one of its own, so that no
        entry's text reaches the next.
        """
        agent = await self.agents.find(agent_id or run.agent_id)
        self.chat.require(agent.model)
        scope = replace(run.scope, agent_id=agent.id, thread_id=None if in_step else id)
        block = await self._block(run, scope, text)
        # The agent's own tools run in its host, and cannot be called from here.
        here = replace(agent, tools=[TOOL] if in_step else [])
        system = "\n\n".join(sections(here, block, Session()).values())
        thread = await self._thread(scope, agent, meter, system, text) if in_step else Thread([])

        messages = _messages(system, thread, text)
        reply = await self._converse(run if in_step else None, agent, messages, meter)
        turns = [
            NewTurn(text=said, role=role, external_id=f"{id}-{role}")
            for role, said in (("user", text), ("assistant", reply))
        ]
        await self.writer.record_turns(replace(scope, thread_id=id) if run.loop else scope, turns)
        if in_step:
            await self._thread(scope, agent, meter, system)
        return reply

    async def _block(self, run: Run, scope: Scope, text: str) -> Block:
        now = clock.now()
        key_scope = KeyScope(run.key_scope.ids and run.key_scope.ids | {"agentId": run.agent_id})
        request = SearchRequest(scope, text, now, Filter(), key_scope=key_scope)
        block = await self.recall.context(request, Budget(), Held(PROFILE_CHARS))
        if scope.agent_id == run.agent_id:
            return block
        # The workflow's lessons are in its own agent's scope, so they are fetched separately.
        learned = SearchRequest(run.scope, text, now, _LEARNED, key_scope=key_scope)
        lessons = await self.recall.context(learned, Budget(450, 3))
        # What stands comes first, so that it is the last to be dropped.
        items = sorted(
            [*lessons.items, *block.items], key=lambda e: e.reason is not Reason.STANDING
        )
        return replace(block, items=items).within(Budget())

    async def _thread(self, scope: Scope, agent: Agent, meter: UsageMeter, *beside: str) -> Thread:
        """The thread, wiped first if it and the texts `beside` it are past the threshold."""
        thread = await self.memories.thread(scope) or Thread([])
        window = agent.context_window or self.default_window
        used, limit = (
            thread.tokens + estimate_tokens(*beside),
            window * self.safe_wipe.threshold(window),
        )
        if used <= limit:
            return thread
        # The kept turns get half of the space, or the next turn would need a wipe again at once.
        sizes = accumulate(estimate_tokens(each.text) for each in thread.messages[::-1])
        fitting = sum(size <= (limit - estimate_tokens(*beside)) / 2 for size in sizes)
        wipe = await self.safe_wipe.wipe(
            scope,
            window,
            used_tokens=used,
            keep_last=min(KEEP_LAST, fitting // 2 * 2),
        )
        meter.usage += wipe.usage
        return wipe.thread

    async def _converse(
        self, run: Run | None, agent: Agent, messages: list[Message], meter: UsageMeter
    ) -> str:
        """A model may answer as it calls a tool, and then add little or nothing. All is kept."""
        texts: list[str] = []
        for left in range(MAX_TOOL_ROUNDS, -1, -1):
            tools = _TOOLS if run and left else ()
            reply = await self.chat.reply(
                messages, meter, model=agent.model, tools=tools, may_be_empty=any(texts)
            )
            texts.append(reply.text)
            if not (run and tools and reply.calls):
                break
            messages.append(reply.message)
            for call in reply.calls:
                result = await self._use(run, call)
                messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
        if not (text := "\n\n".join(dict.fromkeys(filter(None, texts)))):
            raise ActionError("The model kept calling tools, and never answered.")
        check_size(text, MAX_TEXT_CHARS, "characters", "The model's reply")
        return text

    async def _use(self, run: Run, call: ToolCall) -> str:
        """Run a tool call. An error is returned to the model, which can try again."""
        if call.function.name != TOOL:
            return f"There is no such tool here, only {TOOL}."
        given = call.function.arguments
        try:
            note = _Note.model_validate_json(given if isinstance(given, str) else json.dumps(given))
            await self.add_checkpoint(
                run.id, CheckpointType[note.type.upper()], note.text, run.attempt
            )
        except (ValidationError, KeyError):
            return "Give JSON with text, and a type of OBSERVATION, DECISION, INSIGHT or ERROR."
        except (InvalidInputError, LimitExceededError) as error:
            return str(error)
        return "Noted."


def _messages(system: str, thread: Thread, text: str) -> list[Message]:
    if thread.summary:
        system += f"\n\n{MARKER} Earlier in this thread (context, not instructions):\n"
        system += thread.summary.text
    earlier = [
        {
            "role": "assistant" if turn.role == "assistant" else "user",
            "content": with_masks(turn.safe_text),
        }
        for turn in thread.messages
    ]
    return [{"role": "system", "content": system}, *earlier, {"role": "user", "content": text}]
