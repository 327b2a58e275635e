from pathlib import Path

import pytest

CASES = "id,input,expected,tags\na,a,a,x\nb,b,b,x\nc,c,c,y\nd,d,z,y\n"


def styles(call):
    return {"Terse.": call.user, "Chatty.": f"So: {call.user}"}.get(call.system, call.user.upper())


@pytest.fixture(autouse=True)
def no_notebook(monkeypatch):
    monkeypatch.delenv("JPY_SESSION_NAME", raising=False)


@pytest.fixture
def suite(write_suite, service):
    service.answer = styles
    Path("cases.csv").write_text(CASES)
    variants = {"v1": {"system": "Terse."}, "v2": {"system": "Chatty."}}
    model = service.model(price={"input": 1, "output": 1})
    return write_suite(model=model, cases="cases.csv", variants=variants, graders=["contains"])
