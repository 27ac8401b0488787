"""Turns off the usage reports that dependencies send by default."""

import os


def silence_dependencies() -> None:
    """Call before ONNX Runtime or the model hub's client is imported. Children inherit it."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
