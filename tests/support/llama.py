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
    config, tokenizer, chat = (
        json.loads(Path(hf_hub_download(repository, name)).read_bytes())
        for name in ("config.json", "tokenizer.json", "tokenizer_config.json")
    )
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    file = gguf.GGUFWriter(path, "llama")
    file.add_context_length(config["max_position_embeddings"])
    file.add_embedding_length(config["hidden_size"])
    file.add_block_count(config["num_hidden_layers"])
    file.add_feed_forward_length(config["intermediate_size"])
    file.add_head_count(heads["q_proj"])
    file.add_head_count_kv(heads["k_proj"])
    file.add_rope_freq_base(config["rope_theta"])
    file.add_layer_norm_rms_eps(config["rms_norm_eps"])

    vocabulary, special = tokenizer["model"]["vocab"], {t["id"] for t in tokenizer["added_tokens"]}
    kinds = gguf.TokenType.NORMAL, gguf.TokenType.CONTROL
    merges = tokenizer["model"]["merges"]
    file.add_tokenizer_model("gpt2")
    file.add_tokenizer_pre("smollm")
    file.add_token_list(sorted(vocabulary, key=vocabulary.get))
    file.add_token_types([kinds[token in special] for token in range(len(vocabulary))])
    file.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in merges])
    file.add_bos_token_id(config["bos_token_id"])
    file.add_eos_token_id(config["eos_token_id"])
    file.add_add_bos_token(False)
    file.add_chat_template(chat["chat_template"])

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    with safe_open(hf_hub_download(repository, "model.safetensors"), "np") as weights:
        for name in weights.keys():  # noqa: SIM118
            tensor = weights.get_tensor(name)
            if count := heads.get(name.split(".")[-2]):  # llama.cpp rotates neighbouring pairs
                halves = tensor.reshape(count, 2, -1, tensor.shape[1])
                tensor = halves.swapaxes(1, 2).reshape(tensor.shape)
            precision = np.float16 if tensor.ndim == 2 else np.float32
            file.add_tensor(names.get_name(name, (".weight",)), tensor.astype(precision))
    file.write_header_to_file()
    file.write_kv_data_to_file()
    file.write_tensors_to_file()
    file.close()


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def serving(command, url, **options):
    """A server process, from when it answers at `url` until the block ends."""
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
