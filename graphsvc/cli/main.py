"""The commands and their options. Each imports its work only when it runs, to keep --help quick."""

import atexit
import gc
import sys
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

app = typer.Typer(
    help="Memory and triggers for AI agents. Settings come from GRAPHSVC_* variables.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

DataDir = Annotated[
    Path | None, typer.Option(help="Where the managed Neo4j keeps its data.", show_default=False)
]
Url = Annotated[
    str | None, typer.Option(help="A running service, in place of one here. See GRAPHSVC_KEY.")
]
User = Annotated[str, typer.Option(help="The user whose memory this is.")]
Agent = Annotated[str | None, typer.Option(help="An agent id, for the memory of that pair.")]
Group = Annotated[str | None, typer.Option(help="A group id, such as a team's or a customer's.")]

keys = typer.Typer(help="Make, list and revoke API keys.", no_args_is_help=True)
app.add_typer(keys, name="keys")


def _id(name: str) -> Any:
    flag = "--hai" if name == "installation" else f"--{name}"
    return typer.Option(flag, help=f"Only what has this {name} id.", rich_help_panel="Scope")


@app.command()
def serve(
    host: Annotated[
        str, typer.Option(help="Beyond loopback, needs GRAPHSVC_ADMIN_KEY.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535)] = 8000,
    data_dir: DataDir = None,
    workers: Annotated[int, typer.Option(min=1, max=64, help="Processes on that port.")] = 1,
) -> None:
    """Serve the GraphQL API at /graphql, MCP at /mcp and the explorer at /."""
    from graphsvc.cli.runner import run
    from graphsvc.cli.serving import Serve

    run(Serve(host, port, workers).run, data_dir, as_server=True)


@app.command()
def demo(
    data_dir: Annotated[Path | None, typer.Option(help="A temporary folder if not given.")] = None,
    serve: Annotated[bool, typer.Option("--serve", help="Then leave the explorer open.")] = False,
    port: Annotated[int, typer.Option(min=0, max=65535, help="For --serve.")] = 8000,
) -> None:
    """Show memory, a trigger, its runs and a lesson that they learn."""
    from graphsvc.cli.demo.command import Demo
    from graphsvc.cli.runner import run

    run(Demo(data_dir is None, port if serve else None).run, data_dir)


@app.command("import")
def import_file(
    file: Annotated[
        Path,
        typer.Argument(
            help="A chat log, an app's export, a coding agent's transcripts, mem0's get_all, "
            "or a folder of documents."
        ),
    ],
    user: Annotated[str | None, typer.Option(help="Whose it is. mem0's rows say so.")] = None,
    agent: Agent = None,
    group: Group = None,
    documents: Annotated[
        bool, typer.Option("--documents", help="Keep a folder's Markdown and text files in step.")
    ] = False,
    delete: Annotated[
        bool, typer.Option("--delete", help="Erase the documents whose files are gone.")
    ] = False,
    thread: Annotated[str | None, typer.Option(help="For rows that name no thread.")] = None,
    me: Annotated[str | None, typer.Option(help="The user's name among the speakers.")] = None,
    day_first: Annotated[
        bool | None,
        typer.Option("--day-first/--month-first", help="How to read a date such as 01/02/2026."),
    ] = None,
    year_first: Annotated[
        bool, typer.Option("--year-first", help="For a date such as 26/02/01.")
    ] = False,
    encoding: Annotated[str, typer.Option(help="Such as cp1252 or utf-16.")] = "utf-8",
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Print what it would store.")] = False,
    url: Url = None,
    data_dir: DataDir = None,
) -> None:
    """Store a chat log, mem0's memories or documents. Importing again stores nothing twice."""
    from graphsvc.chatlog.times import Order
    from graphsvc.cli.documents import ImportDocuments
    from graphsvc.cli.importing import Import
    from graphsvc.cli.runner import run

    if documents:
        ids = {"userId": user, "agentId": agent, "groupId": group, "threadId": thread}
        run(ImportDocuments(file, ids, encoding, delete, dry_run, url).run, data_dir)
        return
    if delete:
        raise typer.BadParameter("is only for --documents.", param_hint="--delete")
    order = (
        Order.YEAR if year_first else {True: Order.DAY, False: Order.MONTH, None: None}[day_first]
    )
    run(Import(file, user, agent, group, thread, order, encoding, dry_run, me, url).run, data_dir)


@app.command()
def ask(
    question: str,
    user: User,
    agent: Agent = None,
    group: Group = None,
    max_chars: Annotated[int, typer.Option(help="The size of the block.")] = 900,
    max_items: Annotated[int, typer.Option(help="The most lines that it may have.")] = 6,
    rerank: Annotated[bool, typer.Option("--rerank", help="Slower, and a little better.")] = False,
    profile_chars: Annotated[int, typer.Option(help="Print a profile of this size first.")] = 0,
    url: Url = None,
    data_dir: DataDir = None,
) -> None:
    """Print the memory block for a question."""
    from graphsvc.cli.ask import Ask
    from graphsvc.cli.runner import run

    asked = Ask(question, user, agent, group, max_chars, max_items, rerank, profile_chars, url)
    run(asked.run, data_dir)


@app.command()
def install(
    tool: Annotated[str, typer.Argument(help="claude-code or codex.")],
    undo: Annotated[bool, typer.Option("--undo", help="Take the hook out again.")] = False,
) -> None:
    """Give a coding agent a memory, by adding graphsvc-hook to its settings."""
    from graphsvc.coding_agents.install import main

    main(["install", tool, *["--undo"] * undo], "graphsvc")


@app.command()
def schedule(
    text: Annotated[str, typer.Argument(help='Cron, or words such as "every weekday at 9am".')],
    timezone: Annotated[str | None, typer.Option(help="Where the text names none: UTC.")] = None,
    count: Annotated[int, typer.Option(min=0, max=1000, help="How many fire times.")] = 5,
    now: Annotated[str | None, typer.Option(help="Read it as of this ISO 8601 time.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Show how a schedule is read, and when it would fire. It needs no database."""
    from graphsvc.cli.runner import run
    from graphsvc.cli.schedule import Show

    run(Show(text, timezone, count, now, as_json).run, None)


@app.command()
def upkeep(data_dir: DataDir = None) -> None:
    """Erase expired memories and digest old ones now. A server does this by itself."""
    from graphsvc.cli.admin import run_upkeep
    from graphsvc.cli.runner import run

    run(run_upkeep, data_dir)


@app.command()
def export(
    file: Annotated[Path, typer.Argument(help="- is standard output.")] = Path("-"),
    user: Annotated[str | None, _id("user")] = None,
    agent: Annotated[str | None, _id("agent")] = None,
    workflow: Annotated[str | None, _id("workflow")] = None,
    thread: Annotated[str | None, _id("thread")] = None,
    run_id: Annotated[str | None, _id("run")] = None,
    hai: Annotated[str | None, _id("installation")] = None,
    group: Annotated[str | None, _id("group")] = None,
    data_dir: DataDir = None,
) -> None:
    """Write everything, or one scope, as JSON Lines. The service can go on running."""
    from graphsvc.cli.admin import export_to
    from graphsvc.cli.runner import run

    run(partial(export_to, file, _ids(user, agent, workflow, thread, run_id, hai, group)), data_dir)


@app.command()
def restore(
    file: Annotated[Path, typer.Argument(help="An export. - is standard input.")],
    data_dir: DataDir = None,
) -> None:
    """Check an export whole, and then store what the graph lacks of it."""
    from graphsvc.cli.admin import restore_from
    from graphsvc.cli.runner import run

    run(partial(restore_from, file), data_dir)


@app.command()
def reembed(
    model: Annotated[str | None, typer.Option(help="Else GRAPHSVC_EMBEDDING_MODEL.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Even if its name is the same.")] = False,
    data_dir: DataDir = None,
) -> None:
    """Move the graph to another embedding model. If it is interrupted, run it again."""
    from graphsvc.cli.admin import reembed_with
    from graphsvc.cli.runner import run

    run(partial(reembed_with, model, force), data_dir)


@app.command()
def doctor(
    repair: Annotated[bool, typer.Option("--repair", help="Make broken indexes again.")] = False,
    data_dir: DataDir = None,
) -> None:
    """Check the disk, Java, the models, Neo4j and the indexes."""
    from graphsvc.cli.admin import run_doctor
    from graphsvc.cli.runner import run

    run(partial(run_doctor, repair), data_dir)


@app.command()
def mcp(
    url: Url = None,
    user: Annotated[str | None, typer.Option(help="Keep every tool to this user.")] = None,
    agent: Annotated[str | None, typer.Option(help="Keep every tool to this agent.")] = None,
    group: Annotated[str | None, typer.Option(help="The user's group.")] = None,
    data_dir: DataDir = None,
) -> None:
    """Serve MCP over stdio. A key goes in GRAPHSVC_KEY."""
    from graphsvc.cli.mcp_stdio import serve_stdio
    from graphsvc.cli.runner import run

    ids = {"user_id": user, "agent_id": agent, "group_id": group}
    run(partial(serve_stdio, url, ids), data_dir)


@app.command()
def report(
    name: Annotated[str | None, typer.Argument(help="With none, they are listed.")] = None,
    format: Annotated[str, typer.Option(help="table, json or csv.")] = "table",
    data_dir: DataDir = None,
) -> None:
    """Run a ready query on the workflows, triggers and runs."""
    from graphsvc.cli.reports import show_report
    from graphsvc.cli.runner import run

    run(partial(show_report, name, format), data_dir)


@app.command()
def connect(data_dir: DataDir = None) -> None:
    """Print how to reach the database with cypher-shell or Neo4j Browser."""
    from graphsvc.cli.reports import show_connection
    from graphsvc.cli.runner import run

    run(show_connection, data_dir)


@keys.command("create")
def create_key(
    name: str,
    role: Annotated[str, typer.Option(help="reader, writer or admin.")] = "reader",
    expires: Annotated[str | None, typer.Option(help="An ISO 8601 date or time.")] = None,
    user: Annotated[str | None, _id("user")] = None,
    agent: Annotated[str | None, _id("agent")] = None,
    workflow: Annotated[str | None, _id("workflow")] = None,
    thread: Annotated[str | None, _id("thread")] = None,
    run_id: Annotated[str | None, _id("run")] = None,
    hai: Annotated[str | None, _id("installation")] = None,
    group: Annotated[str | None, _id("group")] = None,
    data_dir: DataDir = None,
) -> None:
    """Make a key, and print its secret this once."""
    from graphsvc.cli.keys import create
    from graphsvc.cli.runner import run

    ids = _ids(user, agent, workflow, thread, run_id, hai, group)
    run(partial(create, name, role, ids, expires), data_dir)


@keys.command("list")
def list_keys(data_dir: DataDir = None) -> None:
    """Print each key's id, role, name, scope and state."""
    from graphsvc.cli.keys import show_all
    from graphsvc.cli.runner import run

    run(show_all, data_dir)


@keys.command("revoke")
def revoke_key(id: str, data_dir: DataDir = None) -> None:
    """End a key at once."""
    from graphsvc.cli.keys import revoke
    from graphsvc.cli.runner import run

    run(partial(revoke, id), data_dir)


@app.command()
def schema() -> None:
    """Print the GraphQL schema."""
    from graphsvc.api.graphql.schema import build_schema

    print(build_schema().as_str())


def _ids(*values: str | None) -> dict[str, str | None]:
    from graphsvc.memory.scope import ID_NAMES

    return dict(zip(ID_NAMES, values, strict=True))


def _skip_last_collection() -> None:
    """Skip the garbage collection at exit, which takes up to a second.

    Not with PyTorch loaded, which then prints pages of warnings about leaks.
    """
    if "torch" not in sys.modules:
        gc.freeze()


def main() -> None:
    atexit.register(_skip_last_collection)
    app()
