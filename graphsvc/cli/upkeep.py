"""`graphsvc upkeep`."""

from graphsvc.errors import ConflictError
from graphsvc.service import open_service
from graphsvc.settings import Settings


async def keep_up(settings: Settings) -> None:
    async with open_service(settings, guest=True, writes=False) as service:
        done = await service.engine.upkeep.run()
    if done is None:
        raise ConflictError("Another copy of the service is doing upkeep now.")
    print(f"Erased {done.erased} expired memories, and made {done.digests} digests.")
