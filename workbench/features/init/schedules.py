"""A GitHub Actions workflow that gates a repository, and a crontab line that gates a suite."""

import os
import re
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path
from string import Template
from typing import NamedTuple

from workbench.backends.app import AppBackend
from workbench.backends.keys import variables_in
from workbench.core.errors import InputError, Place
from workbench.files.output import write_text
from workbench.files.text import read_text
from workbench.package import source
from workbench.providers import provider_for
from workbench.results.projects.finding import find_suites, suites_below
from workbench.results.projects.project import Project
from workbench.suite.graders import all_graders, all_models
from workbench.suite.suite import Suite
from workbench.targets import target_for
from workbench.util.formatting import listed
from workbench.util.values import printable, to_json

SOURCE_VARIABLE = "PROMPT_WORKBENCH_SOURCE"
KEYS_FILE = ".config/prompt-workbench/keys"  # under the home folder
_AWS_SECRETS = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")
_GOOGLE_SECRET = "GOOGLE_CREDENTIALS"  # a service account's key, as JSON
_OWN_CODE_STEP = """
      - name: Install what the suites' own code needs, from the nearest file that says
        run: |
          install_for() (
            folder=$1
            while [ "$folder" != . ]; do
              folder=$(dirname -- "$folder")
              if [ -f "$folder/requirements.txt" ]; then
                cd "./$folder" && exec pip install -r requirements.txt
              elif [ -f "$folder/pyproject.toml" ] || [ -f "$folder/setup.py" ]; then
                exec pip install --editable "./$folder"
              fi
            done
          )"""
_GOOGLE_STEP = f"""
      - uses: google-github-actions/auth@v3
        with:
          credentials_json: ${{{{ secrets.{_GOOGLE_SECRET} }}}}"""


class _WorkflowTemplate(Template):
    """A template with blanks such as %suite, since a workflow is full of dollar signs."""

    delimiter = "%"


def key_variables(suite: Suite) -> list[str]:
    """Name the environment variables of a suite's keys, headers, clouds and gateways."""
    names: list[str | None] = []
    for variant in suite.variants.values():
        for callee in target_for(variant).callees:
            if isinstance(callee, AppBackend):
                names += callee.variables
        for tool in variant.mcp_tools:
            names += variables_in([*tool.server.env.values(), *tool.server.headers.values()])
    for model in all_models(suite):
        provider = provider_for(model)
        names += [provider.key_variable, *model.secrets]
        if not model.base_url:
            names += provider.needs
    return sorted({name for name in names if name})


def workflow_secrets(suite: Suite) -> list[str]:
    """Name the suite's keys, and the secrets that a runner needs to sign in to a cloud."""
    names = key_variables(suite)
    if _signs_in(suite, "bedrock"):
        names += _AWS_SECRETS
    if _signs_in(suite, "vertex"):
        names.append(_GOOGLE_SECRET)
    return names


def _signs_in(suite: Suite, cloud: str) -> bool:
    models = (model for model in all_models(suite) if model.provider == cloud)
    return any(provider_for(model).key_variable is None for model in models)


def _has_own_code(suite: Suite) -> bool:
    has_grader = any("python" in grader.type for grader in all_graders(suite))
    has_judge = any(model.function for model in all_models(suite))
    return has_grader or has_judge or any(variant.runs_code for variant in suite.variants.values())


class Workflow(NamedTuple):
    """The workflow of a repository, and the suites that it gates. One that was there is kept."""

    file: Path
    suites: list[Suite]
    is_new: bool
    warnings: list[str]


def write_workflow(path: Path) -> Workflow:
    """Give one workflow to the git repository of this path, or else to the working folder."""
    root = _repository_of(path)
    suites, warnings = _suites_in(root, path)
    file = root / ".github" / "workflows" / "prompts.yml"
    for earlier in sorted(file.parent.glob("prompts-*.yml")):
        warnings.append(f"{earlier} may gate a suite that {file.name} gates too. If so, remove it.")
    if file.exists():
        if missing := _missing_from(read_text(file, Place()), suites, root):
            warnings.append(
                f"{file} lacks {listed(missing, most=20)}. Edit it, or remove it and run "
                "`workbench init --github` again."
            )
        return Workflow(file, suites, is_new=False, warnings=warnings)
    template = Path(__file__).with_name("workflow.yml.in").read_text(encoding="utf-8")
    write_text(file, _WorkflowTemplate(template).substitute(_blanks(suites, root)))
    return Workflow(file, suites, is_new=True, warnings=warnings)


def _repository_of(path: Path) -> Path:
    """Give the top of the repository. With none, prefer the working folder."""
    path = path.resolve()
    for folder in (path, *path.parents):
        if (folder / ".git").exists():
            return folder
    if path.is_relative_to(Path.cwd().resolve()):
        return Path.cwd().resolve()
    return path if path.is_dir() else path.parent


def _suites_in(root: Path, named: Path) -> tuple[list[Suite], list[str]]:
    """Load the suites that a workflow will find, and warn of those that it cannot gate."""
    found = {file.resolve() for file in suites_below(root)}
    for file in find_suites([named]):
        if file.resolve() not in found:
            raise InputError(
                f"the workflow would not find {file}. It skips hidden folders, folders that git "
                "ignores, and files that are not YAML. Move or rename the suite."
            )
    project = Project([root], recursive=True)
    warnings = [
        f"the workflow will fail on {project.files[name]}: {outcome.summary}"
        for name, outcome in project.broken.items()
    ]
    return list(project.suites.values()), warnings


def secrets_of_all(suites: Sequence[Suite]) -> list[str]:
    return list(dict.fromkeys(name for suite in suites for name in workflow_secrets(suite)))


def _extras(suites: Sequence[Suite]) -> list[str]:
    extras = set()
    for suite in suites:
        extras |= {provider_for(model).extra for model in all_models(suite)}
        if any(variant.mcp_tools for variant in suite.variants.values()):
            extras.add("mcp")
    return sorted(extras - {""})


def _install_lines(suites: Sequence[Suite], root: Path) -> list[str]:
    """Give a line of the installing step for each suite that has code of its own."""
    lines = []
    for suite in filter(_has_own_code, suites):
        assert suite.path is not None
        relative = Path(os.path.relpath(suite.path, root)).as_posix()
        if "${{" in relative or not relative.isprintable():
            raise InputError(f"a workflow cannot hold the path {relative!r}. Rename it.")
        lines.append(f"install_for {shlex.quote(relative)}")
    return lines


def _missing_from(workflow: str, suites: Sequence[Suite], root: Path) -> list[str]:
    """Name what the suites need, and the text of a workflow lacks."""
    words = set(re.findall(r"\w+", workflow))
    installed = re.findall(r"prompt-workbench\[(.*?)\]", workflow)
    extras = set(re.findall(r"[\w-]+", " ".join(installed)))
    missing = [f"the secret {name}" for name in secrets_of_all(suites) if name not in words]
    missing += [f"the extra `{name}`" for name in _extras(suites) if name not in extras]
    lines = [line for line in _install_lines(suites, root) if line not in workflow]
    if lines and "install_for()" not in workflow:
        return [*missing, "a step that installs what the suites' own code needs"]
    missing += [f"`{line}`" for line in lines]
    return missing


def _blanks(suites: Sequence[Suite], root: Path) -> dict[str, str]:
    """Give the text for each blank in the workflow's template."""
    secrets = secrets_of_all(suites)
    variables = [name for name in secrets if name != _GOOGLE_SECRET]
    blanks = {
        "source": to_json(_install_source()),
        "keys": "".join(f"\n  {name}: ${{{{ secrets.{name} }}}}" for name in variables),
        "extras": "",
        "own_code": "",
        "sign_in": "",
    }
    if extras := _extras(suites):
        blanks["extras"] = f"[{','.join(extras)}]"
    if lines := _install_lines(suites, root):
        blanks["own_code"] = "\n          ".join([_OWN_CODE_STEP, *lines])
    if _GOOGLE_SECRET in secrets:
        blanks["sign_in"] = _GOOGLE_STEP
    return blanks


def _install_source() -> str:
    """Give the git URL that this package came from if others can use it too, or else a variable."""
    url = source()
    if url.startswith("git+https://"):
        return url
    return f"${{{{ vars.{SOURCE_VARIABLE} }}}}"


def crontab_line(suite: Suite) -> str:
    """Give a crontab line for a nightly report.

    Cron has no virtual environment, working folder or keys, so the line brings its own.
    """
    assert suite.path is not None
    steps = [f"cd {shlex.quote(str(suite.folder))}", "mkdir -p reports"]
    if key_variables(suite):
        steps += ["set -a", f'. "$HOME/{KEYS_FILE}"']
    command = shlex.join(
        [sys.executable, "-m", "workbench", "report", f"./{suite.path.name}", "--gate"]
    )
    steps.append(f"{command} >> reports/cron.log 2>&1")
    line = "17 2 * * * " + " && ".join(steps).replace("%", "\\%")
    if "\n" in line or line != printable(line):
        raise InputError(
            f"a crontab line cannot hold the control character in {str(suite.path)!r}. Rename it."
        )
    return line
