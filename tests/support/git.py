"""A repository in the working folder."""

import os
import subprocess
import sys
from pathlib import Path

import yaml


def git(*arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    subprocess.run(["git", *identity, *arguments], check=True, capture_output=True)


def commit():
    git("init", "-b", "main")
    git("add", "-A")
    git("commit", "-m", "Change it")


def run_the_workflows_gate():
    """Run the generated workflow's gate on a pull request based on HEAD, and give its exit code."""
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
