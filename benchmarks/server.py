"""A loopback Chat Completions server that costs next to nothing, so that clients set the pace.

Run it as `python -m benchmarks.server LATENCY RATE`. It prints its port.
"""

import asyncio
import json
import re
import sys
import time


def response(status, body, headers=""):
    payload = json.dumps(body).encode()
    head = f"HTTP/1.1 {status}\r\ncontent-type: application/json\r\n{headers}"
    return f"{head}content-length: {len(payload)}\r\n\r\n".encode() + payload


CHOICE = {"index": 0, "message": {"role": "assistant", "content": "yes"}, "finish_reason": "stop"}
USAGE = {"prompt_tokens": 20, "completion_tokens": 1, "total_tokens": 21}
ANSWER = response("200 OK", {"id": "1", "model": "m", "choices": [CHOICE], "usage": USAGE})
REFUSAL = response(
    "429 Too Many Requests", {"error": {"message": "slow down"}}, "retry-after: 1\r\n"
)


async def serve(latency, rate):
    """With a `rate`, it allows that many requests a second, and saves up a tenth of a second's."""
    allowance, counted = 0.0, time.monotonic()

    def allowed():
        nonlocal allowance, counted
        now = time.monotonic()
        allowance, counted = min(allowance + (now - counted) * rate, rate / 10), now
        allowance -= (granted := allowance >= 1)
        return granted

    async def talk(reader, writer):
        try:
            while True:
                head = await reader.readuntil(b"\r\n\r\n")
                await reader.readexactly(int(re.search(rb"(?i)content-length: (\d+)", head)[1]))
                if rate and not allowed():
                    writer.write(REFUSAL)
                    continue
                await asyncio.sleep(latency)
                writer.write(ANSWER)
        except (asyncio.IncompleteReadError, ConnectionError):
            writer.close()

    server = await asyncio.start_server(talk, "127.0.0.1", backlog=2048)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(serve(*map(float, sys.argv[1:])))
