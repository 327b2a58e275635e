"""A workbench's session, driven with no widget."""

from pathlib import Path

import yaml

import workbench as wb
from workbench.features.gate.gating import check
from workbench.features.gate.plan import make_plan
from workbench.live.findings import Gated
from workbench.live.open_session import open_session


def opened(path="."):
    session = open_session(wb.load(path), {})
    session.load()
    return session


def finish(session):
    while session.busy:
        session.background.wait()
    return session.run


def run(session, *variants):
    session.start(variants)
    return finish(session)


def gate(session):
    """Gate what is shown, keep the verdict, and give it."""
    state = session.state
    commit = state.view.commit
    options = {"candidate": state.candidate, "against": commit and commit.ref}
    plan = make_plan(state.picked, options, commit=commit and commit.commit).only_its_variants()
    verdicts = []

    def keep(verdict):
        verdicts.append(verdict)
        gated = Gated(verdict.run._gate_notes, verdict.run.suite._baselines)
        session.keep_verdict(state, list(verdict.run.suite.variants), gated)

    session.call(lambda job: check(plan, job), keep, fills=True, activity="gate")
    finish(session)
    assert session.problem == ""
    return verdicts[0]


def problems(session):
    return [str(problem) for problem in session.editing.resolved.problems]


def on_disk(change):
    keys = yaml.safe_load(Path("suite.yaml").read_text())
    change(keys)
    Path("suite.yaml").write_text(yaml.safe_dump(keys, sort_keys=False))


def replace_in(file, old, new):
    text = Path(file).read_text()
    assert old in text
    Path(file).write_text(text.replace(old, new))


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(text.encode())


def suite_files():
    """Give the text of each file in the working folder, apart from hidden ones."""
    paths = [path for path in Path().rglob("*") if path.is_file()]
    return {
        path.as_posix(): path.read_bytes().decode()
        for path in paths
        if not path.parts[0].startswith(".") and "__pycache__" not in path.parts
    }
