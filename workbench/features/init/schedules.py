"""A GitHub Actions workflow and a crontab line that gate a suite."""

import os
import shlex
import sys
from pathlib import Path
from string import Template

from workbench.backends.app import AppBackend
from workbench.backends.keys import variables_in
from workbench.core.errors import InputError
from workbench.files.output import write_text
from workbench.package import source
from workbench.providers import provider_for
from workbench.suite.graders import all_graders, all_models
from workbench.suite.suite import Suite
from workbench.targets import target_for
from workbench.util.values import printable, to_json

SOURCE_VARIABLE = "PROMPT_WORKBENCH_SOURCE"
KEYS_FILE = ".config/prompt-workbench/keys"  # under the home folder
_AWS_SECRETS = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")
_GOOGLE_SECRET = "GOOGLE_CREDENTIALS"  # a service account's key, as JSON
_OWN_CODE_STEP = """
      - name: Install what the suite's own code needs, from the nearest file that says
        run: |
          folder=$SUITE
          while [ "$folder" != . ]; do
            folder=$(dirname -- "$folder")
            if [ -f "$folder/requirements.txt" ]; then
              cd "./$folder" && exec pip install -r requirements.txt
            elif [ -f "$folder/pyproject.toml" ] || [ -f "$folder/setup.py" ]; then
              exec pip install --editable "./$folder"
            fi
          done"""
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


def write_workflow(suite: Suite) -> Path:
    """Write a workflow into the suite's git repository, or else into the working folder."""
    assert suite.path is not None
    root = _repository_of(suite.path)
    name = suite.folder.resolve().name
    if suite.path.stem != "suite":
        name += f"-{suite.path.stem}"
    file = root / ".github" / "workflows" / f"prompts-{name}.yml"
    if file.exists():
        raise InputError(f"{file} exists already. Remove it to get a new one.")
    relative = Path(os.path.relpath(suite.path.resolve(), root)).as_posix()
    if "${{" in relative:
        raise InputError(f"GitHub would read {relative} as an expression. Rename it.")
    template = Path(__file__).with_name("workflow.yml.in").read_text(encoding="utf-8")
    write_text(file, _WorkflowTemplate(template).substitute(_blanks(suite, relative)))
    return file


def _repository_of(path: Path) -> Path:
    for folder in path.resolve().parents:
        if (folder / ".git").exists():
            return folder
    return Path.cwd()


def _blanks(suite: Suite, suite_path: str) -> dict[str, str]:
    """Give the text for each blank in the workflow's template."""
    extras = sorted({provider_for(model).extra for model in all_models(suite)} - {""})
    if any(variant.mcp_tools for variant in suite.variants.values()):
        extras.append("mcp")
    secrets = workflow_secrets(suite)
    variables = [name for name in secrets if name != _GOOGLE_SECRET]
    blanks = {
        "suite": to_json(suite_path),
        "source": to_json(_install_source()),
        "keys": "".join(f"\n  {name}: ${{{{ secrets.{name} }}}}" for name in variables),
        "against": "--accepted",
        "extras": "",
        "own_code": "",
        "sign_in": "",
    }
    if any(variant.is_in_git for variant in suite.variants.values()):
        blanks["against"] = '--against "origin/$GITHUB_BASE_REF" --blame'
    if extras:
        blanks["extras"] = f"[{','.join(extras)}]"
    if _has_own_code(suite):
        blanks["own_code"] = _OWN_CODE_STEP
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
