"""torchvision's RAFT, for bench.py. As a script it writes the results that test package raft: raft.py FILE."""

import json
import math
import sys

import torch
from safetensors.torch import save_file
from torch import Tensor, nn
from torchvision.models import optical_flow  # type: ignore

from make_golden import noise

MODELS = {"raft-small": optical_flow.raft_small, "raft": optical_flow.raft_large}


def loss(flows: list[Tensor], target: Tensor) -> Tensor:
    """The paper's loss, with every pixel valid."""
    return torch.stack([0.8 ** i * (flow - target).abs().mean() for i, flow in enumerate(reversed(flows))]).sum()


def results(model: nn.Module) -> dict[str, Tensor]:
    """Samples of the last of three flows, their loss, and samples of each gradient, in training mode.

    The weights and the frames come from a formula that the Go test repeats.
    """
    with torch.no_grad():
        for name, p in model.named_parameters():
            p.copy_(noise(name, tuple(p.shape), math.sqrt(3 / p[0].numel()) if p.dim() > 1 else 0.5))
    frame1, frame2 = (noise(name, (2, 3, 128, 152), 1).float() for name in ("frame1", "frame2"))
    flows = model(frame1, frame2, num_flow_updates=3)
    total = loss(flows, noise("target", (2, 2, 128, 152), 1).float())
    total.backward()
    gradients = [p.grad.flatten()[::p.numel() // 16 + 1] for _, p in sorted(model.named_parameters()) if p.grad is not None]
    return {"flow": flows[-1].flatten()[::97], "loss": total, "gradients": torch.cat(gradients)}


def main() -> None:
    tensors: dict[str, Tensor] = {}
    shapes: dict[str, str] = {}
    for name, build in MODELS.items():
        model = build()
        shapes[name] = json.dumps({key: t.shape for key, t in model.state_dict().items()}, separators=(",", ":"))
        tensors |= {f"{name}/{part}": t.detach().float().contiguous() for part, t in results(model).items()}
    save_file(tensors, sys.argv[1], shapes)


if __name__ == "__main__":
    main()
