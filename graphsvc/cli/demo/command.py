"""`graphsvc demo`: the real API on a real database, which is left as it was."""

import asyncio
import tempfile
from contextlib import AsyncExitStack
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlencode
from uuid import uuid4

from graphsvc.api.http.app import Api
from graphsvc.api.http.server import listen, serving
from graphsvc.application.bootstrap import open_service
from graphsvc.cli.demo.gallery import fill_gallery
from graphsvc.cli.demo.script import MESSAGES, DemoScript
from graphsvc.client import AsyncClient
from graphsvc.settings import Settings


@dataclass(frozen=True)
class Demo:
    """With a `port`, it goes on serving there."""

    temporary: bool
    port: int | None

    async def run(self, settings: Settings) -> None:
        async with AsyncExitStack() as stack:
            listener = stack.enter_context(listen(settings, "127.0.0.1", self.port or 0))
            if self.temporary:
                folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="graphsvc-"))
                settings = settings.model_copy(update={"data_dir": Path(folder)})
            # In a graph that others use, it takes none of their runs and none of their ids.
            is_own = self.temporary and not settings.neo4j_uri
            api = Api(settings)
            service = await stack.enter_async_context(
                open_service(settings, join=not is_own, runs=is_own, warm=True, is_brief=True)
            )
            api.attach(service)
            await stack.enter_async_context(serving(api, listener))
            url = f"http://127.0.0.1:{listener.getsockname()[1]}"
            key = settings.admin_key.get_secret_value() if settings.admin_key else ""
            client = await stack.enter_async_context(AsyncClient(url, key))

            script = DemoScript(client, "" if is_own else f"demo-{uuid4().hex[:12]}-")
            if not is_own:
                stack.push_async_callback(service.agents.delete, script.agent)
                stack.push_async_callback(script.erase)
            await script.converse()
            await script.work(with_steps=is_own)
            if self.port is not None:
                question = urlencode({"userId": script.user, "query": MESSAGES[0]})
                if is_own:
                    print("\nAdding workflows and a year of history to explore…", flush=True)
                    await fill_gallery(client, url)
                    print(
                        f"\nMeanwhile, try: graphsvc report chains --data-dir {settings.data_dir}"
                    )
                print(f"\nThe explorer is open until Ctrl+C.\n  {url}/")
                print(f"  {url}/#/memory?{question}", flush=True)
                await asyncio.Future()
