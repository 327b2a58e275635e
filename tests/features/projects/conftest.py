from pathlib import Path

import pytest
import yaml

from tests.support.git import commit


@pytest.fixture
def add_suite(service):
    """Writes a suite whose two cases pass unless its prompt says "Break"."""
    service.answer = lambda call: "no" if "Break" in call.system else call.user

    def add(path, **keys):
        file = Path(path) if path.endswith(".yaml") else Path(path, "suite.yaml")
        defaults = {
            "model": service.model(price={"input": 0, "output": 1000}),  # a cent a call
            "params": {"max_tokens": 10},
            "cases": [{"id": c, "input": f"{path} {c}", "expected": f"{path} {c}"} for c in "xy"],
            "variants": {"v1": "Repeat.", "v2": "Repeat it."},
        }
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(yaml.safe_dump(defaults | keys, sort_keys=False))
        return file

    return add


@pytest.fixture
def repository(add_suite):
    """Three committed suites, of which `a` and `b` share a fragment."""
    Path("evals/shared").mkdir(parents=True)
    Path("evals/shared/tone.txt").write_text("Repeat it.\nBe kind.\n")
    for name in "ab":
        add_suite(f"evals/{name}", variants={"v1": {"system": {"file": "../shared/tone.txt"}}})
    add_suite("evals/c")
    commit()
