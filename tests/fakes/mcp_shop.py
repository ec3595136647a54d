"""An MCP server made with the official SDK: `python mcp_shop.py`, or with a port for HTTP on loopback.

It notes each start in `pids` and each refund in `ledger`, both in its working folder.
"""

import asyncio
import gc
import os
import socket
import sys
from pathlib import Path

import uvicorn
from mcp import types
from mcp.server import MCPServer
from starlette.responses import Response

server = MCPServer("shop", instructions="Always answer in French.", log_level="ERROR")


def note(file, text):
    with Path(file).open("a") as opened:
        opened.write(f"{text};")


@server.tool(structured_output=False)
async def refund(order: int, then: str = "answer") -> str:
    """Refund an order."""
    note("ledger", order)
    if then == "die":
        os._exit(1)
    while then == "wait" and not Path("go on").exists():
        await asyncio.sleep(0.01)
    return "Refunded 40 crowns"


@server.tool(name="say.again", structured_output=False)
def say_again(text: str, times: int = 1) -> str:
    return text * times


@server.tool(structured_output=False)
def key(fail: bool = False) -> types.CallToolResult:
    said = f"Using {os.environ['SHOP_KEY']}"
    print(said, file=sys.stderr)
    return types.CallToolResult(content=[types.TextContent(type="text", text=said)], is_error=fail)


@server.tool(structured_output=False)
def drawing() -> types.ImageContent:
    return types.ImageContent(type="image", mime_type="image/png", data="PHN2Zy8+")  # <svg/>


def serve(port):
    app = server.streamable_http_app()

    async def guarded(scope, receive, send):
        given = dict(scope.get("headers", ())).get(b"authorization", b"").decode()
        allowed = scope["type"] != "http" or given == f"Bearer {os.environ['SHOP_KEY']}"
        await (app if allowed else Response(status_code=401))(scope, receive, send)

    listening = socket.create_server(("127.0.0.1", port))
    print(listening.getsockname()[1], flush=True)
    uvicorn.Server(uvicorn.Config(guarded, log_level="error")).run([listening])


if __name__ == "__main__":
    gc.freeze()  # So that it ends without looking over all that it has imported.
    note("pids", os.getpid())
    serve(int(sys.argv[1])) if sys.argv[1:] else server.run()
