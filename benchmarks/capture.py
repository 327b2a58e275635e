"""Times an app with capture over the same app with `capture: false`, against an instant server.

Run it as `python -m benchmarks.capture [ROUNDS]`. Each time is of a whole `workbench run` with a
fresh store. The two sides take turns, and the figure is the median of the rounds' ratios.
"""

import compileall
import json
import sys
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.engine import HERE, server
from benchmarks.timing import time_python

CELLS = 2000
TARGET = 1.2
APPS = {"sync": "plain", "async": "awaited", "stream of 20 pieces": "streamed"}
APPS["pydantic-ai, async"] = "in_a_framework"
CODE = """
from functools import cache
from openai import AsyncOpenAI, OpenAI

chat = OpenAI(api_key="none", base_url="URL").chat.completions
async_chat = AsyncOpenAI(api_key="none", base_url="URL").chat.completions

def request(input):
    messages = [{"role": "system", "content": "Say yes."}, {"role": "user", "content": input}]
    return {"model": "m", "messages": messages}

def plain(input):
    return chat.create(**request(input)).choices[0].message.content

async def awaited(input):
    return (await async_chat.create(**request(input))).choices[0].message.content

@cache
def agent():
    from pydantic_ai import Agent
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    provider = OpenAIProvider(api_key="none", base_url="URL")
    return Agent(OpenAIChatModel("m", provider=provider), instructions="Say yes.")

async def in_a_framework(input):
    return await agent().run(input)

def streamed(input):
    chunks = chat.create(**request(input), stream=True)
    return "".join(choice.delta.content or "" for chunk in chunks for choice in chunk.choices)
"""


def write_suite(folder, url, function, *, capture):
    rows = "".join(f"{i},Question {i},yes\n" for i in range(CELLS))
    (folder / "cases.csv").write_text(f"id,input,expected\n{rows}")
    (folder / "app.py").write_text(CODE.replace("URL", url))
    variant = {"app": f"app.py:{function}", "capture": capture}
    suite = {"cases": "cases.csv", "variants": {"app": variant}, "graders": ["contains"]}
    (folder / "suite.yaml").write_text(json.dumps(suite))


def seconds_of(url, function, *, capture):
    with tempfile.TemporaryDirectory() as folder:
        write_suite(Path(folder), url, function, capture=capture)
        timing = time_python("-m", "workbench", "run", folder, "--json")
    result = json.loads(timing.output)
    assert result["variants"]["app"]["passed"] == result["calls"] == CELLS
    return timing.seconds


def compare(name, url, rounds):
    seconds = {True: [], False: []}
    for number in range(rounds):
        for capture in (True, False) if number % 2 else (False, True):
            seconds[capture].append(seconds_of(url, APPS[name], capture=capture))
    ratios = [on / off for on, off in zip(seconds[True], seconds[False], strict=True)]
    ratio = median(ratios)
    verdict = "reached" if ratio <= TARGET else "NOT reached"
    times = f"{median(seconds[True]):6.2f} s captured,{median(seconds[False]):6.2f} s not"
    spread = f"{min(ratios):.2f} to {max(ratios):.2f}"
    print(f"{name:<21}{times}{ratio:7.2f} ({spread})   target {TARGET:g}: {verdict}", flush=True)


if __name__ == "__main__":
    compileall.compile_dir(HERE.parent / "workbench", quiet=1)
    rounds = int(sys.argv[1]) if sys.argv[1:] else 5
    with server() as url:
        for name in APPS:
            compare(name, url, rounds)
