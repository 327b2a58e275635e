"""llama.cpp's server on a small real model: a peer for the HTTP providers that we did not write."""

import json
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.request import urlopen

import gguf
import ml_dtypes  # noqa: F401  (teaches NumPy the weights' bfloat16)
import numpy as np
from huggingface_hub import hf_hub_download
from safetensors import safe_open

REPOSITORY = "HuggingFaceTB/SmolLM2-135M-Instruct"


def write_gguf(path, repository=REPOSITORY):
    """Convert a Llama model from Hugging Face into the one file that llama.cpp loads."""
    config = _read_json(repository, "config.json")
    file = gguf.GGUFWriter(path, "llama")
    _add_architecture(file, config)
    _add_tokenizer(file, config, repository)
    _add_weights(file, config, repository)
    file.write_header_to_file()
    file.write_kv_data_to_file()
    file.write_tensors_to_file()
    file.close()


def _read_json(repository, name):
    return json.loads(Path(hf_hub_download(repository, name)).read_bytes())


def _add_architecture(file, config):
    file.add_context_length(config["max_position_embeddings"])
    file.add_embedding_length(config["hidden_size"])
    file.add_block_count(config["num_hidden_layers"])
    file.add_feed_forward_length(config["intermediate_size"])
    file.add_head_count(config["num_attention_heads"])
    file.add_head_count_kv(config["num_key_value_heads"])
    file.add_rope_freq_base(config["rope_theta"])
    file.add_layer_norm_rms_eps(config["rms_norm_eps"])


def _add_tokenizer(file, config, repository):
    tokenizer = _read_json(repository, "tokenizer.json")
    vocabulary = tokenizer["model"]["vocab"]
    token_types = [gguf.TokenType.NORMAL] * len(vocabulary)
    special = {token["id"] for token in tokenizer["added_tokens"]}
    for token_id in special.intersection(range(len(vocabulary))):
        token_types[token_id] = gguf.TokenType.CONTROL
    merges = tokenizer["model"]["merges"]
    file.add_tokenizer_model("gpt2")
    file.add_tokenizer_pre("smollm")
    file.add_token_list(sorted(vocabulary, key=vocabulary.get))
    file.add_token_types(token_types)
    file.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in merges])
    file.add_bos_token_id(config["bos_token_id"])
    file.add_eos_token_id(config["eos_token_id"])
    file.add_add_bos_token(False)
    file.add_chat_template(_read_json(repository, "tokenizer_config.json")["chat_template"])


def _add_weights(file, config, repository):
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    with safe_open(hf_hub_download(repository, "model.safetensors"), "np") as weights:
        for name in weights.keys():  # noqa: SIM118
            tensor = weights.get_tensor(name)
            if count := heads.get(name.split(".")[-2]):  # llama.cpp rotates neighbouring pairs
                halves = tensor.reshape(count, 2, -1, tensor.shape[1])
                tensor = halves.swapaxes(1, 2).reshape(tensor.shape)
            precision = np.float16 if tensor.ndim == 2 else np.float32
            file.add_tensor(names.get_name(name, (".weight",)), tensor.astype(precision))


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def serving(command, url, **options):
    """Run a server process for the length of the block, which starts once `url` answers."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([str(part) for part in command], **quiet | options) as process:
        try:
            for _ in range(1200):
                assert process.poll() is None, f"{command[0]} exited"
                with suppress(OSError), urlopen(url):
                    break
                time.sleep(0.1)
            yield
        finally:
            process.terminate()


@contextmanager
def llama_server(program, model, key):
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    command = [program, "-m", model, "--port", port, "--api-key", key, "-c", 2048, "--jinja"]
    with serving(command, f"{url}/health"):
        yield url
