"""A small server on the official Python SDK. Usage: server.py [stdio | http | json | sse]"""

import socket
import sys
from typing import Annotated

import anyio
import uvicorn
from mcp.server.mcpserver import Context, Elicit, ElicitationResult, MCPServer, Resolve
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import BaseModel

server = MCPServer("orchard", version="1.0.0", log_level="WARNING")
READ_ONLY = ToolAnnotations(read_only_hint=True)


class Tree(BaseModel):
    id: str
    height: int


class Trees(BaseModel):
    trees: list[Tree]
    next_cursor: str | None


class Consent(BaseModel):
    name: str


@server.tool(annotations=READ_ONLY)
def list_trees(cursor: str | None = None) -> Trees:
    """Lists five trees, two to a page."""
    start = int(cursor or 0)
    trees = [Tree(id=f"t-{number}", height=number * 10) for number in range(start, min(start + 2, 5))]
    return Trees(trees=trees, next_cursor=str(start + 2) if start + 2 < 5 else None)


@server.tool(annotations=READ_ONLY)
def describe(tree: Tree, note: str | None = None) -> str:
    """Says what arrived."""
    return f"{tree.id!r} {tree.height!r} {note!r}"


@server.tool(annotations=ToolAnnotations(destructive_hint=True))
def fell(id: str) -> str:
    """Refuses to fell a tree."""
    raise ToolError(f"{id} is protected")


@server.tool(annotations=READ_ONLY)
async def grow(steps: int, context: Context) -> str:
    """Reports progress four times a second."""
    for step in range(steps):
        await context.report_progress(step, steps, "growing")
        await anyio.sleep(0.25)
    return "grown"


def ask_name() -> Elicit[Consent]:
    return Elicit("Who is planting?", Consent)


@server.tool()
def plant(answer: Annotated[ElicitationResult[Consent], Resolve(ask_name)]) -> str:
    """Asks for a name, in whichever way the era has."""
    return f"planted by {answer.data.name}" if answer.action == "accept" else answer.action


@server.resource("tree://{id}")
def tree(id: str) -> str:
    return f"all about {id}"


@server.prompt()
def prune(season: str) -> str:
    return f"How do I prune in {season}?"


def serve_http(app):
    listener = socket.create_server(("127.0.0.1", 0))
    print("listening at %s:%d" % listener.getsockname(), flush=True)
    uvicorn.Server(uvicorn.Config(app, log_level="warning")).run(sockets=[listener])


match sys.argv[1:]:
    case [] | ["stdio"]:
        server.run()
    case ["sse"]:
        serve_http(server.sse_app())
    case [kind]:
        serve_http(server.streamable_http_app(json_response=kind == "json"))
