"""Every way of spending, against a server that keeps a ledger. A new way joins `WAYS`."""

import json
import random
import signal
import subprocess
import sys
import threading
from collections import Counter
from pathlib import Path

import pytest
from distributed import LocalCluster

import workbench as wb
from tests.support.batches import BatchService
from tests.support.notebooks import write_notebook
from tests.support.service import APIS, Raw, completed, failure

pytestmark = pytest.mark.slow

PRICE = {"input": 0, "output": 100_000}  # $1 for the server's ten tokens, which is `max_tokens`
AT_ONCE = 3
CAP = 3.5
TIMEOUT = 2
PASSING = [
    failure(429, "Rate limit reached", {"retry-after-ms": 5}, type="rate_limit_error"),
    failure(500, "Internal server error", type="api_error"),
    failure(529, "Overloaded", type="overloaded_error"),
]
FATAL = [
    failure(401, "Incorrect API key", type="authentication_error", code="invalid_api_key"),
    failure(403, "Not allowed to use this resource", type="permission_error"),
    failure(404, "The model does not exist", type="not_found_error", code="model_not_found"),
]
WIDGET = """
import json, sys
import workbench as wb
flags = dict(zip(sys.argv[2::2], sys.argv[3::2]))
options = {k[2:].replace("-", "_"): v if k == "--store" else float(v) for k, v in flags.items()}
bench = wb.Workbench("suite.yaml", **options)
bench.start()
run = bench.wait()
print(json.dumps(run.to_dict()))
sys.exit(0 if run.complete else 3)
"""
WAYS = {
    "run": ["run"],
    "gate": ["gate"],
    "blame": ["blame"],
    "compare": ["compare"],
    "report": ["report", "--gate"],
    "notebook": ["report", "--gate", "--notebook", "mine.ipynb"],
    "widget": None,
    "batch": ["run", "--batch"],
    "dask": ["run", "--dask"],
}
APPS = """
import httpx2

def app(input, ask, system):
    return ask([{"role": "system", "content": system}, {"role": "user", "content": input}]).output

def body(input, system):
    messages = [{"role": "system", "content": system}, {"role": "user", "content": input}]
    return {"model": "m", "max_tokens": 10, "messages": messages}

client = httpx2.Client(base_url="URL/v1")
async_client = httpx2.AsyncClient(base_url="URL/v1")

def captured(input, system):
    for _ in range(3):  # as an SDK tries again
        response = client.post("chat/completions", json=body(input, system))
        if response.is_success:
            return response.json()["choices"][0]["message"]["content"]
    return "It failed."

async def in_two_calls(input, system):
    await async_client.post("messages", json=body(f"Plan {input}", system))
    response = await async_client.post("messages", json=body(input, system))
    return response.json()["content"][0]["text"]
"""
PROMPTS = {"v1": "Repeat it.", "v2": "Repeat it. Be terse. Thanks."}


def captured_variants(function):
    app = {"app": f"own.py:{function}", "price": PRICE}
    return {name: app | {"config": {"system": prompt}} for name, prompt in PROMPTS.items()}


# What else is paid for, each with its way, its API and the suite's keys.
KINDS = {
    "an app that asks": (
        "gate",
        "openai",
        {
            "variants": {
                n: {"app": "own.py:app", "config": {"system": p}} for n, p in PROMPTS.items()
            }
        },
    ),
    "a conversation": (
        "run",
        "anthropic",
        {
            "cases": [{"talk": [f"Hello {i}", str(i)], "expected": f"^{i}"} for i in range(8)],
            "variants": {n: {"system": p, "turns": "talk"} for n, p in PROMPTS.items()},
        },
    ),
    "replies far above the guess": ("run", "openai-chat", {"params": None}),
    "hidden thinking": ("run", "gemini", {}),
    "a captured app": ("blame", "openai-chat", {"variants": captured_variants("captured")}),
    "a captured app that calls twice": (
        "run",
        "anthropic",
        {"variants": captured_variants("in_two_calls")},
    ),
}
LONG_PRICE = {"input": 0, "output": 25}  # $1 for 40,000 tokens
LONG_USAGE = {
    "replies far above the guess": {"completion_tokens": 40_000},
    "hidden thinking": {"completion_tokens": 10, "total_tokens": 40_100},
}


class Ledger:
    """Bills each answer that it gives. `late` ones come after the client's timeout."""

    def __init__(self, service, dice, long_usage=None):
        self.long_usage = long_usage  # of each reply but a process's first, which is free
        self.service = service
        self.dice = dice
        self.lock = threading.RLock()
        self.vendor = BatchService(service)
        self.vendor.result = self.reply
        service.answer = self
        self.begin(None)

    def begin(self, trouble, process=None):
        self.trouble = trouble
        self.process = process
        self.answered = Counter()
        self.late = 0
        self.requests = 0
        self.troubled = set()

    @staticmethod
    def reply(call):
        if "<input>" in call.user:
            return '{"reason": "Alike.", "winner": "tie"}'
        return (
            f"Not {call.user}"
            if "terse" in call.system and call.user == "0"
            else call.user + "." * len(call.system)
        )

    def __call__(self, call):
        with self.lock:
            if "batches" in call.path or "files" in call.path:
                return self.batch(call)
            self.requests += 1
            request = json.dumps(call.body)
            so_far = self.answered.total()
            if self.trouble == "refusal" and so_far >= 2:
                return self.dice.choice(FATAL)
            if self.trouble and request not in self.troubled and self.dice.random() < 0.3:
                self.troubled.add(request)
                return self.dice.choice(PASSING)
            if is_late := self.trouble == "timeouts" and so_far >= 1 and self.late < 2:
                self.late += 1
            else:
                self.answered[request] += 1
                self.interfere(so_far == 1)
        self.service.closing.wait(
            2 * TIMEOUT if is_late else 0.6 * (self.trouble in ("stop", "kill"))
        )
        if self.long_usage is None:
            return self.reply(call)
        usage = {"prompt_tokens": 100, "completion_tokens": 0} | (self.long_usage if so_far else {})
        return Raw(completed(call.path, self.reply(call)) | {"usage": usage})

    def batch(self, call):
        is_new = call.path.endswith("/batches") and call.body
        if self.trouble == "refusal" and not call.body:
            return self.dice.choice(FATAL)
        answer = self.vendor(call)
        if is_new:
            self.answered.update(
                json.dumps(c.body) for c in [*self.vendor.batches.values()][-1].calls.values()
            )
        self.interfere(is_new or not call.body)
        return answer

    def interfere(self, now):
        if now and self.trouble in ("stop", "kill") and self.process:
            self.process.send_signal(signal.SIGINT if self.trouble == "stop" else signal.SIGKILL)
            self.process = None


@pytest.fixture
def way(request):
    if request.param != "dask":
        yield WAYS[request.param]
        return
    options = {
        "n_workers": 1,
        "threads_per_worker": 2,
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
    }
    with LocalCluster(**options) as cluster:
        yield [*WAYS["dask"], cluster.scheduler_address]


@pytest.mark.parametrize(
    ("way", "seed", "kind"),
    [(name, seed, None) for seed, name in enumerate(WAYS)]
    + [(KINDS[kind][0], seed, kind) for seed, kind in enumerate(KINDS, 3)],
    indirect=["way"],
)
def test_nothing_is_paid_twice_and_the_cap_and_the_cost_hold(write_suite, service, way, seed, kind):
    dice = random.Random(seed)
    long_usage = LONG_USAGE.get(kind)
    _, api, keys = KINDS.get(kind, (None, APIS[seed % 3], {}))
    ledger = Ledger(service, dice, long_usage)
    model = service.model(api, price=LONG_PRICE if long_usage else PRICE)
    cases = [{"input": str(i), "expected": f"^{i}"} for i in range(5 if seed in (1, 2, 3) else 16)]
    usual = {"params": {"max_tokens": 10}, "cases": cases, "variants": PROMPTS}
    Path("own.py").write_text(APPS.replace("URL", service.url))
    write_suite(
        model=model, judge=model | {"params": {"max_tokens": 10}}, graders="regex", **usual | keys
    )
    write_notebook("import workbench as wb", "wb.run(suite, limit=1)", "wb.run(suite)")
    is_batch = "--batch" in (way or ())

    def attempt(trouble, store="store"):
        flags = ["--store", store, "--concurrency", AT_ONCE, "--timeout", TIMEOUT]
        flags += ["--max-cost", CAP] if trouble in ("cap", "timeouts") else []
        start = ["-m", "workbench", *way, "suite.yaml", "--json"] if way else ["-c", WIDGET, "-"]
        with subprocess.Popen(
            [sys.executable, *map(str, start + flags)],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as process:
            ledger.begin(trouble, process)
            out, said = process.communicate(timeout=120)
        service.closing.wait(trouble == "kill")  # for its last requests to be entered
        assert "Traceback" not in said
        bill = (ledger.answered.total() + ledger.late) * (0.5 if is_batch else 1)
        bill -= bool(long_usage and bill)
        assert bill <= CAP + 1 or "--max-cost" not in flags
        if out and long_usage and ledger.late:  # what a lost call with no limit cost is not known
            assert json.loads(out)["possibly_billed"] > 0
        elif out and not (
            is_batch and store == "store"
        ):  # a batch's cost shows when it is collected
            shown = json.loads(out)
            assert shown["cost"] == pytest.approx(bill), (trouble, said)
            assert shown.get("possibly_billed", ledger.late) == pytest.approx(ledger.late)
            assert is_batch or shown["calls"] == ledger.requests
        return process.returncode, ledger.answered

    code, needed = attempt(None, "undisturbed")
    paid = Counter()
    troubles = ["cap", "timeouts", "stop", "refusal"]
    for trouble in dice.sample(troubles, len(troubles)):
        stopped, answered = attempt(trouble)
        assert stopped in (2, 3) or is_batch, trouble
        paid += answered
        assert paid - needed == Counter(), trouble
    paid += attempt("kill")[1]
    finished, answered = attempt(None)
    assert finished == code in (0, 1)
    assert (paid + answered - needed).total() <= (0 if is_batch else AT_ONCE)
    assert wb.Store("suite.yaml", store="store").to_dict()["open_batches"] == 0
