"""Serves the embedded model as Chat Completions, so that the agent needs no key.

It stands in for your model's vendor. It reads only `messages` and `tools`, and cannot stream.
"""

import json
import time
from functools import cache
from http.server import BaseHTTPRequestHandler, HTTPServer
from tempfile import TemporaryDirectory
from uuid import uuid4

import workbench as wb

PORT = 8642


def reply_to(request):
    """Ask the embedded model, through a suite of one case whose app passes the request on."""
    replies = []

    def relay(ask):
        replies.append(ask(request["messages"], tools=request.get("tools", []), max_tokens=40))
        return replies[0]

    suite = wb.Suite(cases=[{"input": "-"}], variants={"relay": {"app": relay}}, model="local")
    with TemporaryDirectory() as store:
        run = wb.run(suite, store=store, progress=False)
        if not replies:
            raise wb.InputError(run.cells.error[0])
    return replies[0]


@cache  # at temperature 0 the model would only say the same again
def completion_for(body):
    reply = reply_to(json.loads(body))
    message = {"role": "assistant", "content": reply.text or None}
    for call in reply.tool_calls:
        function = {"name": call.name, "arguments": json.dumps(call.arguments)}
        tool_call = {"id": uuid4().hex, "type": "function", "function": function}
        message.setdefault("tool_calls", []).append(tool_call)
    finish = {"tool_call": "tool_calls", "truncated": "length"}.get(reply.finish, "stop")
    return {
        "id": uuid4().hex,
        "object": "chat.completion",
        "created": int(time.time()),
        "model": "local",
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
        "usage": {
            "prompt_tokens": reply.input_tokens,
            "completion_tokens": reply.output_tokens,
            "total_tokens": reply.input_tokens + reply.output_tokens,
        },
    }


class Handler(BaseHTTPRequestHandler):
    """Answers each POST as a Chat Completions request."""

    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        try:
            self.send_json(200, completion_for(body))
        except wb.WorkbenchError as error:
            self.send_json(400, {"error": {"message": str(error)}})

    def send_json(self, status, body):
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


if __name__ == "__main__":
    HTTPServer.request_queue_size = 64  # the model answers one at a time, and the rest wait
    with HTTPServer(("127.0.0.1", PORT), Handler) as server:
        print(f"Serving the embedded model at http://127.0.0.1:{PORT}/v1", flush=True)
        server.serve_forever()
