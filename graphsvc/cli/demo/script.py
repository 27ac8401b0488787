"""What the demo shows: a conversation and its blocks, then a trigger whose runs learn."""

import textwrap
import time
from itertools import groupby
from pathlib import Path

from rich.console import Console
from rich.text import Text

from graphsvc.chatlog.formats import read_log
from graphsvc.chatlog.turns import read_messages
from graphsvc.cli.demo.gallery import settled
from graphsvc.client import Action, AsyncClient, Filter, Run, Turn
from graphsvc.memory.inputs import Budget
from graphsvc.shared.limits import PROFILE_CHARS

MESSAGES = [
    "order me a pad thai",
    "plan a workout for tomorrow",
    "back up the photos",
    "What is my dog's name?",
    "Where do I live?",
    "thanks!",
]
WITH_PROFILE = "write a post about my race"
SCHEDULE = "every weekday at 9am Berlin time"


class DemoScript:
    """Every id that it uses starts with `prefix`."""

    def __init__(self, client: AsyncClient, prefix: str) -> None:
        self.user, self.agent = f"{prefix}u1", f"{prefix}bookkeeper"
        self._workflow = f"{prefix}ledger"
        self._as_user = client.within(user_id=self.user)
        self._as_agent = client.within(agent_id=self.agent)

    async def converse(self) -> None:
        messages = read_messages(read_log(Path(__file__).with_name("conversation.csv")).rows)
        for thread, group in groupby(messages, lambda message: message.thread):
            turns = (Turn(m.turn.text, m.turn.role, occurred_at=m.turn.occurred_at) for m in group)
            await self._as_user.within(thread_id=thread).record_turns(*turns)
        print(f"Stored a conversation of {len(messages)} turns.")

        # Neo4j plans each query the first time that it sees it, which takes a second or two.
        await self._as_user.context(MESSAGES[0])
        for text in MESSAGES:
            start = time.perf_counter()
            block = (await self._as_user.context(text)).text
            elapsed = (time.perf_counter() - start) * 1000
            size = f"{len(block)} of {Budget.max_chars} characters, {elapsed:.0f} ms"
            _show(text, size, block or "(empty: nothing relevant is known)")
        both = await self._as_user.context(WITH_PROFILE, profile_chars=PROFILE_CHARS)
        size = f"with the profile block, {len(both.profile)} of {PROFILE_CHARS} characters"
        _show(WITH_PROFILE, size, both.profile, "", both.text)

    async def work(self, *, with_steps: bool) -> None:
        """`with_steps` adds what only a service that takes runs can do: a hook and a chain."""
        agent = self._as_agent
        await agent.save_workflow(self._workflow, "Upload the ledger")
        trigger = await agent.create_trigger(self._workflow, SCHEDULE)
        reading = await agent.parse_schedule(SCHEDULE)
        coming = (f"{each:%a %d %b %H:%M} UTC" for each in reading.next[:3])
        lines = f"{reading.description}, or {reading.cron}", f"Next: {', '.join(coming)}"
        _show(f'A trigger: "{SCHEDULE}"', trigger.id, *lines)
        if with_steps:
            alarm = Action("NOTIFY", "{{error}}")
            await agent.create_hook(self._workflow, "ON_ERROR", alarm, name="Raise the alarm")
            tell = Action("NOTIFY", "The ledger is filed: {{input.output}}")
            await agent.save_workflow("receipt", "Send the receipt", {"tell": tell})
            await agent.create_trigger(
                "receipt", type="EVENT", event=f"run.succeeded:{self._workflow}"
            )

        for title in ("Its first run, fired by hand", "Its second run"):
            await self._as_user.fire_trigger(trigger.id)
            while run := await agent.claim_run(self._workflow):
                _show(title, run.id, *await self._upload(run))
        if with_steps:
            (queued,) = (await agent.runs("receipt")).nodes
            follower = await settled(agent, queued)
            _show(
                "The workflow that follows it", follower.id, str(follower.output or follower.error)
            )

    async def erase(self) -> None:
        await self._as_agent.delete_workflow(self._workflow, force=True)
        await self._as_agent.forget_scope()
        await self._as_user.forget_scope()

    async def _upload(self, run: Run) -> list[str]:
        """A worker that does what its block advises, against a simulated portal."""
        worker = self._as_agent.within(**run.scope)
        lessons = Filter(kinds=["step_reflection"])
        block = (await worker.context("Upload the ledger to the tax portal", filter=lessons)).text
        await worker.report_step(run, "export", "ledger.csv, 8 MB")
        if "split" in block:
            await worker.add_checkpoint(run, "DECISION", "Sent the ledger as two files of 4 MB.")
            await worker.report_step(run, "upload", "Both parts were accepted.")
            ended = await worker.finish_run(run, "2 parts")
            return [block, f"{ended.status}: it split the ledger."]
        lesson = "The tax portal takes 5 MB at most, so split the ledger."
        await worker.report_step(run, "upload", error="HTTP 413 from the tax portal")
        await worker.add_checkpoint(run, "INSIGHT", lesson)
        ended = await worker.finish_run(run, error="The ledger was too large")
        return [
            block or "(empty: nothing is known yet)",
            f"{ended.status}: {ended.error}.",
            f"It notes: {lesson}",
        ]


def _show(title: str, note: str, *lines: str) -> None:
    Console(highlight=False, soft_wrap=True).print(
        Text.assemble("\n", (title, "bold"), "  ", (note, "dim"))
    )
    print(textwrap.indent("\n".join(lines), "  "), flush=True)
