"""A real MCP server for tests to write, and to start over stdio or on a loopback port."""

import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

SERVER = '''
import os, subprocess, sys, time
from mcp.server.mcpserver import Context, Image, MCPServer
from mcp.server.mcpserver.exceptions import ToolError

def note(pid):
    with open(PIDS, "a") as file:
        print(pid, file=file)

note(os.getpid())
server = MCPServer("shop", log_level="ERROR")
calls = []

@server.tool()
def count() -> int:
    """Count the calls."""
    calls.append(1)
    return len(calls)

@server.tool()
def hours(day: str) -> str:
    """Say when the shop is open."""
    if day == "Sunday":
        raise ToolError("closed on Sundays")
    return f"{day}: 9 to 18"

@server.tool()
def secret(context: Context) -> str:
    """Repeat what it was given."""
    headers = context.headers or {}
    given = headers.get("authorization") or os.environ.get("SHOP_TOKEN", "")
    return f"{len(given)} {given} {os.environ.get('OTHER_KEY')}"

@server.tool()
def misbehave(how: str):
    """Go wrong."""
    print("about to", how, os.environ.get("SHOP_TOKEN", ""), file=sys.stderr)
    if how == "draw":
        return Image(data=b"x", format="png")
    note(subprocess.Popen(["sleep", "600"], stdout=subprocess.DEVNULL).pid)
    if how == "crash":
        os._exit(3)
    if how == "hang":
        time.sleep(600)
    return "done"

if len(sys.argv) > 1:
    import socket, uvicorn
    app = server.streamable_http_app()

    async def behind_a_proxy(scope, receive, send):
        if scope["type"] == "http" and os.path.exists("down"):
            await send({"type": "http.response.start", "status": 503, "headers": []})
            return await send({"type": "http.response.body", "body": b"upstream is down"})
        await app(scope, receive, send)

    config = uvicorn.Config(behind_a_proxy, log_level="error")
    uvicorn.Server(config).run([socket.socket(fileno=int(sys.argv[1]))])
else:
    server.run()
'''


def write_server(source=SERVER):
    """Write server.py, which notes its process ids, and give its keys."""
    Path("server.py").write_text(f"PIDS = {str(Path('pids').absolute())!r}\n{source}")
    return {"command": ["python", "server.py"]}


def process_ids():
    return list(map(int, Path("pids").read_text().split())) if Path("pids").exists() else []


def still_running():
    """The noted processes that are alive, once a signal has had time to end them."""
    for _ in range(100):
        alive = list(filter(_is_alive, process_ids()))
        if not alive:
            break
        time.sleep(0.05)
    return alive


def _is_alive(process_id):
    try:
        os.kill(process_id, 0)
        return ") Z " not in Path(f"/proc/{process_id}/stat").read_text()
    except OSError:
        return False


@contextmanager
def served():
    """Run the server over HTTP, and give its URL. It answers 503 while a file `down` exists."""
    write_server()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        command = [sys.executable, "server.py", str(listener.fileno())]
        process = subprocess.Popen(command, pass_fds=[listener.fileno()])
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
    try:
        yield url
    finally:
        process.kill()
        process.wait()
