"""Vectors quantized to int8. Neo4j reads and sends these faster than it computes a cosine."""

from collections.abc import Sequence

import numpy as np

from graphsvc.language.models.runtime import Vector


def quantize(vector: Vector) -> bytes:
    return bytes(np.round(vector * (127 / np.abs(vector).max())).astype(np.int8))


def dequantize(quantized: Sequence[bytes], dimensions: int) -> Vector:
    """One unit vector for each quantized one, as the rows of a matrix."""
    rows = np.frombuffer(b"".join(quantized), np.int8).reshape(-1, dimensions).astype(np.float32)
    unit: Vector = rows / np.sqrt(np.einsum("ij,ij->i", rows, rows))[:, None]
    return unit
