"""`graphsvc schedule`."""

import json
from contextlib import AsyncExitStack
from dataclasses import dataclass
from itertools import islice

from graphsvc.cli.runner import time_in
from graphsvc.language.models.chat import ChatModel
from graphsvc.observability.tracing import Tracing
from graphsvc.schedules.parser import parse_schedule
from graphsvc.schedules.zones import zone_of
from graphsvc.settings import Settings


@dataclass(frozen=True)
class Show:
    text: str
    timezone: str | None
    count: int
    now: str | None
    as_json: bool

    async def run(self, settings: Settings) -> None:
        now = time_in(self.now, "--now")
        tracing = Tracing(with_text=settings.trace_text)
        async with AsyncExitStack() as stack:
            stack.push_async_callback(tracing.close)
            chat = ChatModel(settings, tracing)
            stack.push_async_callback(chat.close)
            parsed = await parse_schedule(chat, self.text, self.timezone, now)
        schedule = parsed.schedule
        times = list(islice(schedule.times(parsed.at), self.count))
        if self.as_json:
            fields = {
                "cron": schedule.cron,
                "timezone": schedule.timezone,
                "description": schedule.description,
                "parsedBy": schedule.parsed_by.value,
                "next": [at.isoformat() for at in times],
            }
            print(json.dumps(fields))
            return
        print(schedule.description)
        print(f"Cron     {schedule.cron or 'none says it exactly'}")
        print(f"Zone     {schedule.timezone}")
        print(f"Read by  {schedule.parsed_by.value}")
        for index, at in enumerate(times):
            local = at.astimezone(zone_of(schedule.timezone))
            print(f"{'' if index else 'Next':9}{local:%a} {local.isoformat(' ')}")
