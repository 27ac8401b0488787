"""Cursor pagination, with Relay's connection types."""

from collections.abc import Awaitable, Callable
from typing import Any, Generic, TypeVar

import strawberry

from graphsvc.api.graphql.fields import about, given
from graphsvc.memory import paging
from graphsvc.memory.paging import Listed, Listing

Node = TypeVar("Node")
Record = TypeVar("Record")


@strawberry.type(description="Pass endCursor as `after` for the next page.")
class PageInfo:
    has_next_page: bool = about("Whether more items follow.")
    has_previous_page: bool = about("Always false, since lists page only forwards.")
    start_cursor: str | None = about("The first item's cursor. Null if the page is empty.")
    end_cursor: str | None = about("The last item's cursor. Null if the page is empty.")


@strawberry.type(description="An item of a page, with its place.")
class Edge(Generic[Node]):
    node: Node = about("The item.")
    cursor: str = about("Pass it as `after` for what follows this item.")


@strawberry.type(description="One page of a list.")
class Connection(Generic[Node]):
    nodes: list[Node] = about("The items of this page.")
    page_info: PageInfo = about("Where the next page starts.")
    page: strawberry.Private[paging.Page[Any]]
    count: strawberry.Private[Callable[[], Awaitable[int]]]

    @strawberry.field(description="The same items as nodes, each with its cursor.")
    def edges(self) -> list[Edge[Node]]:
        pairs = zip(self.nodes, self.page.nodes, strict=True)
        return [Edge(node=node, cursor=self.page.cursor(record)) for node, record in pairs]

    @strawberry.field(description="The length of the whole list.")
    async def total_count(self) -> int:
        return await self.count()


def connection(
    page: paging.Page[Record],
    convert: Callable[[Record], Node],
    count: Callable[[], Awaitable[int]],
) -> Connection[Node]:
    info = PageInfo(
        has_next_page=page.has_next,
        has_previous_page=False,
        start_cursor=next(map(page.cursor, page.nodes), None),
        end_cursor=page.end_cursor,
    )
    return Connection(nodes=list(map(convert, page.nodes)), page_info=info, page=page, count=count)


async def listed(
    listing: Listing[Listed], convert: Callable[[Listed], Node], first: int, after: str | None
) -> Connection[Node]:
    return connection(await listing.page(first, given(after)), convert, listing.count)
