"""What `demo --serve` adds for the explorer: workflows in every state, and a year of one user."""

import asyncio
import csv
from datetime import timedelta
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from graphsvc.client import Action, AsyncClient, NewMemory, Run, Step, Turn, Usage
from graphsvc.runtime import clock

USER = "maya"

_TRACEBACK = """Traceback (most recent call last):
  File "sync.py", line 41, in pull
    rows = crm.export(since=cursor)
crm.AuthError: the token has expired"""


async def fill_gallery(client: AsyncClient, url: str) -> None:
    await client.save_agent("shop", "Shop", description="Takes orders and pays refunds.")
    await client.save_agent("ops", "Operations", description="Keeps data and backups in order.")
    await asyncio.gather(
        _shop(client.within(agent_id="shop")),
        _operations(client.within(agent_id="ops")),
        _year(client.within(user_id=USER)),
        _customers(client.within(agent_id="shop")),
    )
    await _approved_by_a_manager(client, url)


async def settled(client: AsyncClient, run: Run) -> Run:
    """The run, once it has ended or is waiting."""
    while run.status in ("PENDING", "RUNNING"):
        await asyncio.sleep(0.05)
        run = await client.run(run.id) or run
    return run


async def _shop(shop: AsyncClient) -> None:
    """A chain of three, a refund that awaits approval, and a hook whose delivery fails."""
    event = "order.placed"
    for id, name, text in (
        ("reserve", "Reserve the stock", "Reserved order {{input.order}}"),
        ("ship", "Book the courier", "Booked after: {{input.output}}"),
        ("confirm", "Confirm by mail", "Confirmed after: {{input.output}}"),
    ):
        await shop.save_workflow(id, name, {id: Action("NOTIFY", text)})
        await shop.create_trigger(id, type="EVENT", event=event)
        event = f"run.succeeded:{id}"
    for order in (1041, 1042):
        await shop.emit_event("order.placed", {"order": order})

    pay = Action("NOTIFY", "Refunded {{input.amount}} euros.")
    steps: dict[str, Action | Step] = {
        "fraud check": Step(Action("NOTIFY", "Checked"), when="input.amount > 500"),
        "approval": Action("WAIT"),
        "pay": Step(pay, when="steps.approval.output.approved"),
    }
    await shop.save_workflow("refund", "Pay a refund", steps)
    await shop.create_trigger("refund", type="WEBHOOK", name="A refund is asked for")

    await shop.save_workflow("prices", "Update the prices", {"update": Action("NOTIFY", "Updated")})
    tell = Action("NOTIFY", "New prices for {{input.region}}")
    await shop.create_hook("prices", "ON_COMPLETE", tell, name="Tell the region")
    await shop.fire_trigger((await shop.create_trigger("prices", "every Monday at 6am")).id)


async def _approved_by_a_manager(client: AsyncClient, url: str) -> None:
    """Two refunds wait, and the first is approved by a key that is then revoked."""
    user = client.within(user_id=USER)
    runs = [await settled(user, await user.start_run("refund", {"amount": n})) for n in (45, 120)]
    key = await client.create_api_key("Shop manager", "WRITER")
    async with AsyncClient(url, key.secret) as manager:
        await settled(client, await manager.resume_run(runs[0], {"approved": True}))
    await client.revoke_api_key(key.id)


async def _customers(shop: AsyncClient) -> None:
    """A policy with two versions, a customer's staff, a loop, and a run that waits for a day."""
    for days, age in ((30, 200), (14, 20)):
        text = f"Goods can be returned within {days} days of delivery. We pay the postage."
        when = clock.now() - timedelta(age)
        await shop.remember(NewMemory(text, name="Returns policy", occurred_at=when))
    clinic = shop.within(group_id="ashgrove")
    await clinic.remember("Ashgrove Clinic takes deliveries at the back door, before noon.")
    await clinic.within(user_id="tomas", thread_id="gloves").record_turns(
        Turn("The last two boxes of gloves arrived torn.", shared=True),
        "Please write to me in Czech.",
    )
    await clinic.within(user_id=USER).record_turns("Has anyone here complained about the gloves?")

    mail = Action("NOTIFY", "Invoice {{item.id}} is {{item.late}} days late.")
    steps: dict[str, Action | Step] = {
        "remind": Step(mail, for_each="input", when="item.late > 7"),
        "a day": Action("WAIT", seconds=86_400),
    }
    await shop.save_workflow("chase", "Chase the invoices", steps)
    invoices = [{"id": 2207 + n, "late": late} for n, late in enumerate((12, 3, 31))]
    await settled(shop, await shop.start_run("chase", invoices))


async def _operations(ops: AsyncClient) -> None:
    """Workers' runs: some fail and set off an alarm, and one is cancelled."""
    await ops.save_workflow("crm", "Sync the CRM")
    page = Action("NOTIFY", "The CRM is out of date.")
    await ops.save_workflow("page", "Page the engineer on call", {"page": page})
    await ops.create_trigger("page", type="EVENT", event="run.failed:crm")
    for id, name, schedule, errors in (
        ("crm", "Sync the CRM", "every 6 hours", [None, None, _TRACEBACK, _TRACEBACK]),
        ("backup", "Back up the database", "every day at 2am", [None, "The disk was full", None]),
        ("digest", "Write the weekly digest", "every Friday at 4pm Berlin time", [None, None]),
    ):
        await ops.save_workflow(id, name)
        trigger = await ops.create_trigger(id, schedule)
        for error in errors:
            await ops.fire_trigger(trigger.id)
            while run := await ops.claim_run(id):
                usage = Usage(5_200, 640, 210) if id == "digest" else None
                await ops.report_step(run, "read", {"rows": 1_280}, usage=usage)
                if error == _TRACEBACK:
                    await ops.add_checkpoint(run, "INSIGHT", "The CRM's token lasts 90 days.")
                await ops.finish_run(run, None if error else "Done", error=error)

    await ops.save_workflow("reindex", "Rebuild the search index")
    await ops.create_trigger("reindex", "every Sunday at 3am", enabled=False)
    await ops.cancel_run(await ops.start_run("reindex"))


async def _year(user: AsyncClient) -> None:
    now = clock.now()
    text = await asyncio.to_thread(Path(__file__).with_name("year.csv").read_text, "utf-8")
    for thread, rows in groupby(csv.DictReader(text.splitlines()), itemgetter("thread")):
        turns = (
            Turn(row["content"], row["role"], occurred_at=now - timedelta(int(row["days_ago"])))
            for row in rows
        )
        await user.within(thread_id=thread).record_turns(*turns)
    await user.remember(NewMemory("Wants distances in kilometres.", pinned=True))
