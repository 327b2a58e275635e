"""A loopback server that speaks OpenAI's two APIs and Anthropic's."""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

APIS = ("openai", "openai-chat", "anthropic")


@dataclass
class Raw:
    """An answer that is sent as it is."""

    body: Any = field(default_factory=dict)
    status: int = 200
    headers: dict = field(default_factory=dict)


def failure(status, message="it broke", headers=None, **details):
    return Raw({"type": "error", "error": {"message": message, **details}}, status, headers or {})


@dataclass
class Call:
    """A request that the service got."""

    path: str
    headers: Any
    body: Any
    method: str = "POST"

    @property
    def messages(self):
        turns = list(self.body.get("messages") or self.body["input"])
        if "system" in self.body:
            turns.insert(0, {"role": "system", "content": self.body["system"]})
        return turns

    @property
    def user(self):
        return self.messages[-1]["content"]

    @property
    def system(self):
        return "".join(turn["content"] for turn in self.messages if turn["role"] == "system")


def completed(path, text, model="served-1"):
    """Give a whole, ordinary answer of 100 tokens in (80 of them cached) and 10 out."""
    if path.endswith("/chat/completions"):
        choice = {"message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
        usage = {"prompt_tokens": 100, "prompt_tokens_details": {"cached_tokens": 80}}
        return {"model": model, "choices": [choice], "usage": usage | {"completion_tokens": 10}}
    if path.endswith("/responses"):
        message = {"type": "message", "content": [{"type": "output_text", "text": text}]}
        usage = {"input_tokens": 100, "input_tokens_details": {"cached_tokens": 80}}
        usage["output_tokens"] = 10
        return {"model": model, "status": "completed", "output": [message], "usage": usage}
    usage = {"input_tokens": 20, "cache_read_input_tokens": 80, "output_tokens": 10}
    content = [{"type": "text", "text": text}]
    return {"model": model, "content": content, "stop_reason": "end_turn", "usage": usage}


class Service(ThreadingHTTPServer):
    """A model's server, which keeps its `calls` and by default repeats the user's turn.

    `answer` takes a Call and gives text, a Raw, or a function that writes to the connection.
    """

    daemon_threads = True
    request_queue_size = 512

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        scheme = "http"
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
            scheme = "https"
        self.url = f"{scheme}://127.0.0.1:{self.server_port}"
        self.calls = []
        self.answer = lambda call: call.user
        self.served = "served-1"
        self.closing = threading.Event()  # for answers that should hang
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def model(self, api="openai-chat", name="m", **more):
        url = self.url if api == "anthropic" else f"{self.url}/v1"
        return {"id": f"{api}:{name}", "base_url": url, **more}

    def in_turn(self, *answers):
        """Give these answers in order, and the last one from then on."""
        waiting = list(answers)

        def answer(call):
            if len(waiting) > 1:
                return waiting.pop(0)
            return waiting[0]

        self.answer = answer

    def handle_error(self, request, client_address):
        pass  # clients hang up on purpose

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        with suppress(ValueError):
            body = json.loads(body)
        call = Call(self.path, self.headers, body, method=self.command)
        self.server.calls.append(call)
        answer = self.server.answer(call)
        if callable(answer):
            self.close_connection = True
            answer(self)
            return
        if isinstance(answer, str):
            answer = Raw(completed(self.path, answer, self.server.served))
        self._send(answer)

    def _send(self, answer):
        if isinstance(answer.body, str):
            payload = answer.body.encode()
            kind = "text/html"
        else:
            payload = json.dumps(answer.body).encode()
            kind = "application/json"
        self.send_response(answer.status)
        headers = {"content-type": kind, "content-length": len(payload)} | answer.headers
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(payload)

    do_GET = do_DELETE = do_POST

    def log_message(self, *_):
        pass


PATHS = {"openai": "/responses", "openai-chat": "/chat/completions", "anthropic": "/messages"}


def answer_with(api, *, text="", stop=None, refusal=False, tool=False):
    """Give an answer in an API's form that is cut off (`stop`), a refusal or a tool call."""
    body = completed(PATHS[api], text)
    if api == "openai-chat":
        choice = body["choices"][0]
        if refusal:
            choice["message"] = {"content": None, "refusal": text}
        if tool:
            call = {"function": {"name": "find", "arguments": '{"n": 1}'}}
            choice["message"] = {"content": None, "tool_calls": [call]}
        choice["finish_reason"] = "length" if stop else "stop"
    elif api == "openai":
        if refusal:
            body["output"][0]["content"] = [{"type": "refusal", "refusal": text}]
        if tool:
            body["output"] = [{"type": "function_call", "name": "find", "arguments": '{"n": 1}'}]
        if stop:
            body |= {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}
        aside = {"type": "output_text", "text": "Let me see."}
        body["output"].insert(0, {"type": "message", "phase": "commentary", "content": [aside]})
    else:
        if tool:
            body["content"] = [{"type": "tool_use", "name": "find", "input": {"n": 1}}]
        body["content"].insert(0, {"type": "thinking", "thinking": "Let me see."})
        if stop:
            body["stop_reason"] = "max_tokens"
        elif refusal:
            body["stop_reason"] = "refusal"
        elif tool:
            body["stop_reason"] = "tool_use"
    return Raw(body)
