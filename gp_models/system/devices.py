"""Where torch computes, and in what precision."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch


def best_device() -> torch.device:
    """A GPU if this process sees one. Ray shows a worker only the GPUs that it was given."""
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def inference_dtype(device: torch.device) -> torch.dtype:
    """bf16 on processors that have it. Elsewhere it is emulated, and a GPU outruns decoding without it."""
    native = device.type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16")
    return torch.bfloat16 if native else torch.float32


@contextmanager
def exact_inference() -> Iterator[None]:
    """Turns off cuDNN's default TF32, with which a GPU finds other faces than a CPU."""
    with torch.inference_mode(), torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        yield
