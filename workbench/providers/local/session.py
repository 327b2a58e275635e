"""Opens an ONNX graph on the CPU."""

from pathlib import Path

import onnxruntime


def open_session(graph: str | Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    # Threads that spin while they wait starve each other when anything else needs a core.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
