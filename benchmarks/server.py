"""A loopback Chat Completions server that costs next to nothing, so that clients set the speed.

Run it as `python -m benchmarks.server LATENCY RATE`. It prints its port.
"""

import asyncio
import json
import re
import sys
import time


def response(status, body, headers=""):
    return http_response(status, "application/json", json.dumps(body), headers)


def http_response(status, content_type, text, headers=""):
    payload = text.encode()
    head = f"HTTP/1.1 {status}\r\ncontent-type: {content_type}\r\n{headers}"
    return f"{head}content-length: {len(payload)}\r\n\r\n".encode() + payload


def stream(pieces):
    choices = [{"index": 0, "delta": {"content": piece}} for piece in pieces]
    choices.append({"index": 0, "delta": {}, "finish_reason": "stop"})
    chunks = [{"choices": [choice]} for choice in choices] + [{"choices": [], "usage": USAGE}]
    events = [json.dumps({"id": "1", "model": "m"} | chunk) for chunk in chunks] + ["[DONE]"]
    return http_response("200 OK", "text/event-stream", "".join(f"data: {e}\n\n" for e in events))


CHOICE = {"index": 0, "message": {"role": "assistant", "content": "yes"}, "finish_reason": "stop"}
USAGE = {"prompt_tokens": 20, "completion_tokens": 1, "total_tokens": 21}
HEAD = {"id": "1", "object": "chat.completion", "created": 1, "model": "m"}
ANSWER = response("200 OK", HEAD | {"choices": [CHOICE], "usage": USAGE})
STREAM = stream(["yes", *[" and yes"] * 19])
REFUSAL = response(
    "429 Too Many Requests", {"error": {"message": "slow down"}}, "retry-after: 1\r\n"
)


class TokenBucket:
    """A rate limiter that allows `rate` requests a second, and saves up a tenth of a second's."""

    def __init__(self, rate):
        self._rate = rate
        self._tokens = 0.0
        self._filled_at = time.monotonic()

    def take(self):
        """Take a token, and say whether there was one."""
        now = time.monotonic()
        earned = (now - self._filled_at) * self._rate
        self._tokens = min(self._tokens + earned, self._rate / 10)
        self._filled_at = now
        if self._tokens < 1:
            return False
        self._tokens -= 1
        return True


async def serve(latency, rate):
    """Answer each request after `latency` seconds. A `rate` of 0 is no limit."""
    bucket = TokenBucket(rate)

    async def answer_requests(reader, writer):
        try:
            while True:
                head = await reader.readuntil(b"\r\n\r\n")
                length = re.search(rb"(?i)content-length: (\d+)", head)[1]
                body = await reader.readexactly(int(length))
                if rate and not bucket.take():
                    writer.write(REFUSAL)
                    continue
                await asyncio.sleep(latency)
                writer.write(STREAM if re.search(rb'"stream": ?true', body) else ANSWER)
        except (asyncio.IncompleteReadError, ConnectionError):
            writer.close()

    server = await asyncio.start_server(answer_requests, "127.0.0.1", backlog=2048)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(serve(*map(float, sys.argv[1:])))
