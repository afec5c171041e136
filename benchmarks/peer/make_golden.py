"""Writes what FlowNetS and FlowNetC give at two sizes: make_golden.py FILE.

The weights and the frames come from a formula that the Go test repeats, so the file holds results alone.
"""

import math
import sys
import zlib

import numpy as np
import torch
from safetensors.torch import save_file

import models

SIZES = ((1, 64, 64), (2, 37, 83))


def noise(name: str, shape: tuple[int, ...], size: float) -> torch.Tensor:
    """Uniform from -size to size, by a hash of the name and of each element's place."""
    z = (np.arange(math.prod(shape), dtype=np.uint64) + np.uint64(zlib.crc32(name.encode()) << 32))
    for _ in range(2):
        z = (z ^ (z >> np.uint64(29))) * np.uint64(0x9E3779B97F4A7C15)
    unit = (z >> np.uint64(40)).astype(np.float64) / 2**23 - 1
    return torch.from_numpy((unit * size).astype(np.float32)).double().view(shape)


def results(model: str, batch: int, height: int, width: int) -> dict[str, torch.Tensor]:
    """The finest flow, the loss, and up to 64 evenly spaced elements of each gradient."""
    shapes = {name: tuple(t.shape) for name, t in models.parameters(model).items()}
    params = {name: noise(name, s, math.sqrt(6 / math.prod(s[1:])) if len(s) > 1 else 0.1).requires_grad_()
              for name, s in shapes.items()}
    frame1, frame2 = (noise(name, (batch, 3, height, width), 1) for name in ("frame1", "frame2"))
    flows = models.flows(model, params, frame1, frame2)
    loss = models.loss(flows, noise("target", (batch, 2, height, width), 1))
    gradients = torch.autograd.grad(loss, list(params.values()))
    samples = {name: g.flatten()[::g.numel() // 64 + 1] for name, g in zip(params, gradients)}
    return {"flow": flows[2], "loss": loss} | samples


def main() -> None:
    save_file({f"{model}/{size[1]}/{name}": t.detach().float().contiguous()
               for model in models.NAMES for size in SIZES for name, t in results(model, *size).items()}, sys.argv[1])


if __name__ == "__main__":
    main()
