"""Downloads the embedded model and converts it, once, into the Hugging Face cache."""

import json
import shutil
import sys
import tempfile
from pathlib import Path

from huggingface_hub import cached_assets_path, hf_hub_download

from workbench.backends.errors import Refused
from workbench.core.errors import describe
from workbench.util.values import shorten


def model_folder(repository: str, revision: str, build: int) -> Path:
    """The folder that holds the graph, `config.json` and `tokenizer.json`."""
    parent = cached_assets_path("prompt-workbench", repository)
    folder = parent / f"{revision}-{build}"
    if folder.is_dir():
        return folder
    from workbench.providers.local.convert import convert

    print(f"Preparing {repository}; the first use downloads about 700 MB.", file=sys.stderr)
    try:
        config = Path(hf_hub_download(repository, "config.json", revision=revision))
        tokenizer = Path(hf_hub_download(repository, "tokenizer.json", revision=revision))
        weights = Path(hf_hub_download(repository, "model.safetensors", revision=revision))
    except Exception as error:
        raise Refused(
            f"{repository} could not be downloaded ({shorten(describe(error), 200)}). "
            "The embedded model needs to reach huggingface.co once."
        ) from error
    with tempfile.TemporaryDirectory(dir=parent) as scratch:
        draft = Path(scratch, "model")
        draft.mkdir()
        convert(weights, json.loads(config.read_bytes()), draft)
        shutil.copy(config, draft)
        shutil.copy(tokenizer, draft)
        try:
            draft.rename(folder)
        except OSError:
            if not folder.is_dir():  # otherwise another process got there first
                raise
    return folder
