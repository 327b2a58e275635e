"""A repository in the working folder."""

import os
import subprocess
import sys
from pathlib import Path

import yaml


def git(*arguments):
    who = "-c", "user.name=test", "-c", "user.email=test@example.invalid"
    subprocess.run(["git", *who, *arguments], check=True, capture_output=True)


def commit():
    git("init", "-b", "main")
    git("add", "-A")
    git("commit", "-m", "Change it")


def run_the_workflows_gate():
    """The exit code of the generated workflow's step, for a pull request that is based on HEAD."""
    git("update-ref", "refs/remotes/origin/main", "HEAD")
    [file] = Path(".github/workflows").iterdir()
    workflow = yaml.safe_load(file.read_text())
    steps = workflow["jobs"]["gate"]["steps"]
    [step] = (step["run"] for step in steps if step.get("name") == "Gate the pull request")
    variables = {
        "SUITE": workflow["env"]["SUITE"],
        "GITHUB_BASE_REF": "main",
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
    }
    return subprocess.run(["bash", "-ec", step], env=os.environ | variables).returncode
