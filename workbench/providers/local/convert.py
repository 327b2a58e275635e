"""Turns a Llama-style model's safetensors weights into an ONNX graph with 8-bit weights.

The graph takes some tokens and the keys and values of those before them, and gives the logits of
the next token. Weights are written out one at a time, so the whole model is never in memory.
"""

import math
from pathlib import Path
from typing import Any, BinaryIO

import ml_dtypes  # noqa: F401  (teaches NumPy bfloat16)
import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors import safe_open

from workbench.util.values import Json

GRAPH = "model.onnx"
_DATA = "model.data"
_BLOCK = 32  # weights that share a scale
_ALIGN = 65_536  # so that the runtime can map a tensor instead of reading it
_MICROSOFT = "com.microsoft"


def convert(weights: Path, config: Json, folder: Path) -> None:
    """Write the graph and its weights into the folder."""
    with (folder / _DATA).open("wb") as data:
        graph = _Builder(weights, config, data).build()
    opsets = [helper.make_opsetid("", 21), helper.make_opsetid(_MICROSOFT, 1)]
    model = helper.make_model(graph, opset_imports=opsets, ir_version=10)
    (folder / GRAPH).write_bytes(model.SerializeToString())


def quantize(matrix: NDArray[Any]) -> tuple[NDArray[np.uint8], NDArray[np.float32]]:
    """Split each row into blocks, and give them as 8-bit values around 128, with their scales."""
    blocks = matrix.astype(np.float32).reshape(len(matrix), -1, _BLOCK)
    largest_magnitudes = np.maximum(blocks.max(axis=2), -blocks.min(axis=2))
    scales = np.maximum(largest_magnitudes / 127, 1e-12)
    blocks /= scales[..., None]
    np.rint(blocks, out=blocks)
    blocks += 128
    return blocks.astype(np.uint8), scales


class _Builder:
    """Builds the graph node by node. A value in the graph is passed around as its name."""

    def __init__(self, weights: Path, config: Json, data: BinaryIO) -> None:
        self.weights = weights
        self.config = config
        self.data = data  # the file that large tensors are written to
        self.nodes: list[onnx.NodeProto] = []
        self.tensors: list[TensorProto] = []
        self.head_size = config["hidden_size"] // config["num_attention_heads"]

    def build(self) -> onnx.GraphProto:
        embeddings = self.weight("model.embed_tokens")
        table = self.constant(embeddings.astype(np.float16))
        x = self.op("Cast", self.op("Gather", table, "tokens"), to=TensorProto.FLOAT)
        rotation = self.rotation()
        for layer in range(self.config["num_hidden_layers"]):
            x = self.op("Add", x, self.attention(x, layer, rotation))
            x = self.op("Add", x, self.feed_forward(x, layer))
        last = self.op("Gather", x, self.constant(np.array([-1])), axis=1)
        logits = self.linear(self.norm(last, "model.norm"), embeddings)  # the head is tied
        self.nodes.append(helper.make_node("Identity", [logits], ["logits"]))

        inputs = [
            helper.make_tensor_value_info("tokens", TensorProto.INT64, [1, "new"]),
            helper.make_tensor_value_info("last_position", TensorProto.INT32, [1]),
            helper.make_tensor_value_info("length", TensorProto.INT32, []),
        ]
        output = helper.make_tensor_value_info("logits", TensorProto.FLOAT, [1, 1, len(embeddings)])
        return helper.make_graph(
            self.nodes,
            "llama",
            inputs=[*inputs, *self.caches("past")],
            outputs=[output, *self.caches("present")],
            initializer=self.tensors,
        )

    def caches(self, prefix: str) -> list[onnx.ValueInfoProto]:
        """Declare each layer's keys and values: "past" for inputs, or "present" for outputs."""
        shape = [1, self.config["num_key_value_heads"], "capacity", self.head_size]
        caches = []
        for layer in range(self.config["num_hidden_layers"]):
            for part in ("key", "value"):
                name = f"{prefix}.{layer}.{part}"
                caches.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, shape))
        return caches

    def attention(self, x: str, layer: int, rotation: tuple[str, str]) -> str:
        prefix = f"model.layers.{layer}"
        x = self.norm(x, f"{prefix}.input_layernorm")
        projections = [self.weight(f"{prefix}.self_attn.{part}_proj") for part in ("q", "k", "v")]
        packed = np.concatenate(projections)
        past = [f"past.{layer}.key", f"past.{layer}.value"]
        node = helper.make_node(
            "GroupQueryAttention",
            [self.linear(x, packed), "", "", *past, "last_position", "length", *rotation],
            [f"attended.{layer}", f"present.{layer}.key", f"present.{layer}.value"],
            domain=_MICROSOFT,
            num_heads=self.config["num_attention_heads"],
            kv_num_heads=self.config["num_key_value_heads"],
            do_rotary=1,
        )
        self.nodes.append(node)
        return self.linear(node.output[0], self.weight(f"{prefix}.self_attn.o_proj"))

    def feed_forward(self, x: str, layer: int) -> str:
        prefix = f"model.layers.{layer}"
        x = self.norm(x, f"{prefix}.post_attention_layernorm")
        gate = self.linear(x, self.weight(f"{prefix}.mlp.gate_proj"))
        up = self.linear(x, self.weight(f"{prefix}.mlp.up_proj"))
        silu = self.op("Mul", gate, self.op("Sigmoid", gate))
        gated = self.op("Mul", silu, up)
        return self.linear(gated, self.weight(f"{prefix}.mlp.down_proj"))

    def rotation(self) -> tuple[str, str]:
        """Add the tables of cosines and sines for rotary position embeddings (RoPE)."""
        exponents = -np.arange(0, self.head_size, 2) / self.head_size
        frequencies = self.config["rope_theta"] ** exponents
        angles = np.outer(np.arange(self.config["max_position_embeddings"]), frequencies)
        cos = self.constant(np.cos(angles).astype(np.float32))
        sin = self.constant(np.sin(angles).astype(np.float32))
        return cos, sin

    def norm(self, x: str, name: str) -> str:
        scale = self.constant(self.weight(name).astype(np.float32))
        epsilon = self.config["rms_norm_eps"]
        return self.op("SimplifiedLayerNormalization", x, scale, axis=-1, epsilon=epsilon)

    def linear(self, x: str, matrix: NDArray[Any]) -> str:
        values, scales = quantize(matrix)
        inputs = [x, self.constant(values), self.constant(scales)]
        rows, columns = matrix.shape
        layout = {"K": columns, "N": rows, "bits": 8, "block_size": _BLOCK, "accuracy_level": 4}
        return self.op("MatMulNBits", *inputs, domain=_MICROSOFT, **layout)

    def op(self, kind: str, *inputs: str, **attributes: Any) -> str:
        """Add a node, and give the name of its output."""
        output = f"{kind}.{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [output], **attributes))
        return output

    def weight(self, name: str) -> NDArray[Any]:
        with safe_open(self.weights, framework="np") as file:
            return np.asarray(file.get_tensor(f"{name}.weight"))

    def constant(self, array: NDArray[Any]) -> str:
        """Add a tensor, and give its name. A large one is written to the data file."""
        name = f"constant.{len(self.tensors)}"
        if array.nbytes < _ALIGN:
            self.tensors.append(numpy_helper.from_array(array, name))
            return name
        offset = math.ceil(self.data.tell() / _ALIGN) * _ALIGN
        self.data.seek(offset)
        self.data.write(np.ascontiguousarray(array).data)
        tensor = TensorProto(
            name=name,
            dims=array.shape,
            data_type=helper.np_dtype_to_tensor_dtype(array.dtype),
            data_location=TensorProto.EXTERNAL,
        )
        for key, value in (("location", _DATA), ("offset", offset), ("length", array.nbytes)):
            tensor.external_data.add(key=key, value=str(value))
        self.tensors.append(tensor)
        return name
