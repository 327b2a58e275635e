"""What the package says about its own installation."""

import json
import shlex
from importlib.metadata import Distribution

import pytest

from workbench import package

COMMIT = {"vcs_info": {"vcs": "git", "commit_id": "abc"}}


@pytest.mark.parametrize(
    ("origin", "source"),
    [
        ({"url": "file:///code/wb", **COMMIT}, "git+file://localhost/code/wb@abc"),
        ({"url": "file://localhost/code/wb", **COMMIT}, "git+file://localhost/code/wb@abc"),
        ({"url": "https://example.com/wb", **COMMIT}, "git+https://example.com/wb@abc"),
        ({"url": "file:///code/wb.whl"}, "file:///code/wb.whl"),
        ({}, "YOUR_WHEEL_OR_GIT_URL"),
    ],
)
def test_a_missing_extra_is_added_from_the_same_source(monkeypatch, tmp_path, origin, source):
    (tmp_path / "direct_url.json").write_text(json.dumps(origin))
    monkeypatch.setattr(package, "IS_CHECKOUT", False)
    monkeypatch.setattr(package, "_distribution", lambda: Distribution.at(tmp_path))
    command = str(package.missing_extra("dask", "--dask")).partition("Run: ")[2]
    assert shlex.split(command)[-2:] == ["install", f"prompt-workbench[dask] @ {source}"]
