"""The same work without the workbench: `python benchmarks/peers.py PEER URL CELLS AT_ONCE`."""

import asyncio
import sys

from openai import AsyncOpenAI

peer = sys.argv[1]
url = sys.argv[2]
cells = int(sys.argv[3])
at_once = int(sys.argv[4])
client = AsyncOpenAI(api_key="none", base_url=url)


async def ask(question):
    messages = [{"role": "system", "content": "Say yes."}, {"role": "user", "content": question}]
    reply = await client.chat.completions.create(model="m", messages=messages)
    return reply.choices[0].message.content


async def bare():
    semaphore = asyncio.Semaphore(at_once)

    async def passes(question):
        async with semaphore:
            return await ask(question) == "yes"

    return sum(await asyncio.gather(*(passes(f"Question {i}") for i in range(cells))))


async def with_pydantic_evals():
    from pydantic_evals import Case, Dataset
    from pydantic_evals.evaluators import EqualsExpected

    cases = [Case(inputs=f"Question {i}", expected_output="yes") for i in range(cells)]
    dataset = Dataset(name="bench", cases=cases, evaluators=[EqualsExpected()])
    report = await dataset.evaluate(ask, max_concurrency=at_once, progress=False)
    return sum(case.assertions["EqualsExpected"].value for case in report.cases)


count_passes = bare if peer == "bare" else with_pydantic_evals
assert asyncio.run(count_passes()) == cells
