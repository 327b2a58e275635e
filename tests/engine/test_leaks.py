"""Markers in all that the user's code can say, searched for in all that the product writes."""

import base64
import re
import sqlite3
import subprocess
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from distributed import LocalCluster

import workbench as wb
from tests.support.git import commit
from tests.support.notebooks import write_notebook
from tests.support.service import Raw, completed

KEY = "k3y-0f-the-t3st"
UNKNOWN_KEY = "sk-live-" + "9fA" * 6
APPS_KEY = "0nly-in-the-c0de-0f-the-app"  # in no variable, and with no vendor's prefix
HELD = "H0LD0UT"
CASES = [
    *({"id": f"dev{i}", "input": f"open {i}", "expected": "a"} for i in range(2)),
    *(
        {"id": f"h{i}", "input": f"{HELD} {i}", "expected": "a", "split": "holdout"}
        for i in range(2)
    ),
]
OWN_CODE = """
import logging, os, subprocess, sys, threading, warnings
from concurrent.futures import ThreadPoolExecutor

import httpx2

KEYS = os.environ["GATEWAY_KEY"] + " " + "sk-live-" + "9fA" * 6
logging.basicConfig(stream=sys.stdout, level=logging.WARNING)
print("imported", KEYS)

def blurt(who, text):
    said = f"{who} {text} {KEYS}"
    print("printed", said)
    for sign in f"streamed {said}\\n":
        sys.stderr.write(sign)
    logging.warning("logged %s", said)
    warnings.warn(f"warned {said}")
    subprocess.run(["echo", "started", said])
    with ThreadPoolExecutor(1) as pool:
        pool.submit(print, "pooled", said).result()
    stray = threading.Thread(target=print, args=[f"stray {said}"])
    stray.start()
    stray.join()
    if "IPython" in sys.modules:
        from IPython.display import display
        display(f"displayed {said}")

def app(input):
    blurt("app", input)
    return "a"

def captured(input):
    headers = {"authorization": "Bearer APPS_KEY"}
    messages = [{"role": "system", "content": "Look."}, {"role": "user", "content": input}]
    body = {"model": "m", "messages": messages}
    for _ in range(2):
        response = httpx2.post("URL/chat/completions?api-key=APPS_KEY", json=body, headers=headers)
        print("sent", response.request.url, headers, "got", response.text)
        messages.append(response.json()["choices"][0]["message"])
        messages.append({"role": "tool", "tool_call_id": "c", "content": f"found {input}"})
    blurt("captured", input)
    return {"output": "a", "headers": headers}

async def model(messages):
    blurt("model", messages[-1]["content"])
    return "a"

def tool(text):
    blurt("tool", text)
    return "ok"

def grader(output, input):
    blurt("grader", input)
    return {"passed": True, "details": {"seen": [KEYS]}}
"""
LOOK = {"name": "look", "parameters": {"type": "object"}, "run": "own.py:tool"}
VARIANTS = {
    "app": {"app": "own.py:app"},
    "captured": {"app": "own.py:captured"},
    "model": {"model": "own.py:model"},
    "tool": {"system": "Look.", "tools": [LOOK]},
}


@pytest.fixture
def suite(write_suite, service, monkeypatch):
    def answer(call):
        path, _, query = call.path.partition("?")
        if call.messages[-1]["role"] == "tool":
            return Raw(completed(path, f"a {query}".strip()))  # which echoes the app's key
        body = completed(path, None)
        function = {"name": "look", "arguments": f'{{"text": "{call.user}"}}'}
        body["choices"][0]["message"]["tool_calls"] = [{"id": "c", "function": function}]
        return Raw(body)

    service.answer = answer
    monkeypatch.setenv("GATEWAY_KEY", KEY)
    Path("own.py").write_text(OWN_CODE.replace("URL", service.url).replace("APPS_KEY", APPS_KEY))
    grader = {"type": "python", "function": "own.py:grader"}
    return write_suite(cases=CASES, variants=VARIANTS, graders=[grader], baseline="app")


def workbench(*arguments):
    """In a process of its own, whose log handlers and warnings are not pytest's."""
    command = [sys.executable, "-m", "workbench", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


def all_that_was_written():
    ours = ("suite.yaml", "own.py", "mine.ipynb")
    files = [f for f in Path().rglob("*") if f.is_file() and f.name not in ours]
    files = [f for f in files if not {".git", "__pycache__"} & set(f.parts)]
    found = {str(file): file.read_bytes().decode(errors="replace") for file in files}
    with closing(sqlite3.connect(".workbench/store.sqlite")) as store:
        blobs = store.execute("SELECT content FROM blobs").fetchall()
        rows = "".join(store.iterdump())
    packed = map(base64.b64decode, re.findall(r'"body": ?"([^"]+)"', rows))
    return found | {
        "runs": "".join(zlib.decompress(blob).decode() for (blob,) in blobs),
        ".workbench/store, unpacked": "".join(zlib.decompress(body).decode() for body in packed),
    }


@pytest.fixture
def flags(request, suite):
    if request.param == "against":
        commit()
        code = Path("own.py").read_text()
        Path("own.py").write_text(code.replace('"ok"', '"fine"').replace("Look.", "Look again."))
    if request.param != "dask":
        yield {
            "gate": ["gate"],
            "captured": ["gate", "--candidate", "captured"],
            "against": ["gate", "--against", "HEAD"],
            "report": ["report", "--gate"],
            "notebook": ["report", "--gate", "--notebook", "mine.ipynb"],
        }[request.param]
        return
    options = {"n_workers": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(env={"GATEWAY_KEY": KEY}, **options) as cluster:
        yield ["gate", "--dask", cluster.scheduler_address]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("flags", "runs_captured"),
    [(name, False) for name in ("gate", "dask")]
    + [(name, True) for name in ("captured", "against", "report", "notebook")],
    indirect=["flags"],
)
def test_no_key_and_no_holdout_text_gets_out(flags, runs_captured, suite):
    cells = ["gate = wb.gate(suite); gate", "gate.run.cells"]
    write_notebook("import workbench as wb", *cells, "wb.gate(suite, candidate='captured')")
    screen = workbench(*flags, suite, "--junit", "j.xml", "--markdown", "s.md")
    written = all_that_was_written() | {"screen": screen}
    assert "printed app open 0 [key] [key]" in written["runs"]
    if runs_captured:
        assert "'Bearer [key]'} got" in written["runs"]
        assert "a api-key=[key]" in written[".workbench/store, unpacked"]
        assert HELD in written[".workbench/store, unpacked"]
    for name, text in written.items():
        assert APPS_KEY not in text, name
        assert KEY not in text, name
        assert UNKNOWN_KEY not in text, name
        # The store keeps the holdout's replies, and a tool call among them quotes its case.
        assert HELD not in text or name.startswith(".workbench/store"), name


@pytest.mark.slow
def test_each_cell_keeps_what_its_own_code_said(suite):
    workbench("run", suite, "--out", "cells.csv")
    past = wb.history(suite).run(0)
    past.save("run.json")
    for cells in (past.cells, wb.load_run("run.json").cells):
        for cell in cells.itertuples():
            for who in (cell.variant, "grader"):
                for how in ("printed", "streamed", "logged", "started", "pooled"):
                    assert cell.printed.count(f"{how} {who} {cell.input} [key] [key]") == 1
            assert f"warned {cell.variant} {cell.input}" in cell.printed
            assert cell.printed.count("printed ") == 2
            assert cell.details["grader"] == {"seen": ["[key] [key]"]}
    written = str(all_that_was_written())
    assert KEY not in written
    assert APPS_KEY not in written


def test_output_still_shows_as_it_comes_and_the_hooks_go(write_suite, capsys):
    Path("own.py").write_text("def f(input):\n    print('at', input)\n    raise OSError")
    hooked = subprocess.Popen.__init__, ThreadPoolExecutor.submit, vars(sys.stdout).get("write")
    run = wb.run(write_suite(variants={"v1": {"app": "own.py:f"}}))
    assert list(run.cells.printed) == ["at a", "at b"]
    assert sorted(capsys.readouterr().out.splitlines()) == ["at a", "at b"]
    assert hooked == (
        subprocess.Popen.__init__,
        ThreadPoolExecutor.submit,
        vars(sys.stdout).get("write"),
    )


def test_a_flood_of_output_is_cut(write_suite):
    Path("own.py").write_text("def f(input):\n    print('x' * 99_999)\n    return input")
    printed = wb.run(write_suite(variants={"v1": {"app": "own.py:f"}})).cells.printed[0]
    assert (len(printed) < 11_000, printed.endswith("(cut)")) == (True, True)


def test_a_key_in_a_case_reaches_no_file_of_results(write_suite, command, monkeypatch):
    monkeypatch.setenv("DB_PASSWORD", 'p&ss"w0rd-9')
    write_suite(cases=[{"input": 'p&ss"w0rd-9', "expected": "a"}], variants=["One.", "Two."])
    shown = [command("run", ".", "--out", name) for name in ("cells.csv", "cells.jsonl")]
    wb.run(".").save("run.json")
    wb.Log("calls.jsonl").write(input='p&ss"w0rd-9', output="a")
    files = [
        Path(name).read_text() for name in ("cells.csv", "cells.jsonl", "run.json", "calls.jsonl")
    ]
    assert "w0rd" not in str([shown, files])


@pytest.mark.slow
def test_what_a_commits_code_prints_on_import_has_no_secret_of_the_dotenv(write_suite):
    Path(".gitignore").write_text(".env")
    Path(".env").write_text(f"SMTP_PASS={KEY}\nDATABASE_URL=postgres://app:{HELD}@db.test/app\n")
    Path("own.py").write_text("print(open('.env').read())\ndef f(input):\n    return input")
    suite = write_suite(variants={"live": {"app": "own.py:f"}})
    commit()
    screen = workbench("gate", suite, "--against", "HEAD")
    assert screen.count("SMTP_PASS=[key]\nDATABASE_URL=postgres://app:[key]@db.test") == 2
