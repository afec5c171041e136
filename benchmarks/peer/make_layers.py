"""Writes the file that tests package nn: each layer's state_dict, inputs, outputs and gradients, in float64."""

import argparse
import pathlib
from collections.abc import Callable
from typing import Any

import safetensors.torch
import torch
from torch import Tensor, nn

# A layer, the shapes of its inputs, and a function of the layer and the inputs that gives its outputs.
Case = tuple[nn.Module, list[tuple[int, ...]], Callable[..., list[Tensor]]]


def plain(layer: nn.Module, x: Tensor) -> list[Tensor]:
    return [layer(x)]


def lstm(layer: nn.Module, x: Tensor, *states: Tensor) -> list[Tensor]:
    y, last = layer(x, states or None)
    return [y, *last]


def gru(layer: nn.Module, *inputs: Tensor) -> list[Tensor]:
    return list(layer(*inputs))


def causal(layer: nn.Module, x: Tensor) -> list[Tensor]:
    return [layer(x, x, x, attn_mask=torch.ones(x.shape[1], x.shape[1], dtype=torch.bool).triu(1))[0]]


def masked(layer: nn.Module, queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor) -> list[Tensor]:
    return [layer(queries, keys, values, attn_mask=mask)[0]]


def cases() -> dict[str, Case]:
    stacked: dict[str, Any] = {"num_layers": 2, "bidirectional": True, "batch_first": True}
    nested = nn.Sequential(nn.Linear(3, 4), nn.Tanh(), nn.Sequential(nn.LayerNorm(4), nn.GELU(), nn.Linear(4, 2)))
    return {
        "conv2d": (nn.Conv2d(2, 3, (1, 3), (2, 1), (0, 2), (1, 2)), [(2, 2, 4, 5)], plain),
        "conv2d-transposed": (nn.ConvTranspose2d(2, 3, (3, 2), (2, 1), (1, 0), (1, 0)), [(2, 2, 2, 3)], plain),
        "conv1d": (nn.Conv1d(4, 2, 3, 2, 1, groups=2), [(2, 4, 5)], plain),
        "conv3d": (nn.Conv3d(2, 2, (2, 1, 3), padding=(1, 0, 1)), [(1, 2, 2, 2, 3)], plain),
        "instance-norm": (nn.InstanceNorm2d(2), [(2, 2, 2, 3)], plain),
        "instance-norm-affine": (nn.InstanceNorm1d(2, affine=True), [(2, 2, 5)], plain),
        "rms-norm": (nn.RMSNorm([2, 3], 1e-3), [(2, 2, 3)], plain),
        "embedding": (nn.Embedding(4, 3), [(2, 5)], plain),
        "attention-causal": (nn.MultiheadAttention(4, 2, batch_first=True), [(2, 3, 4)], causal),
        "attention-cross": (nn.MultiheadAttention(4, 2, bias=False, kdim=3, vdim=2, batch_first=True),
                            [(2, 3, 4), (2, 5, 3), (2, 5, 2), (3, 5)], masked),
        "lstm": (nn.LSTM(3, 2, bias=False, batch_first=True), [(2, 4, 3)], lstm),
        "lstm-stacked": (nn.LSTM(3, 2, **stacked), [(2, 3, 3), (4, 2, 2), (4, 2, 2)], lstm),
        "gru": (nn.GRU(3, 2, batch_first=True), [(2, 4, 3)], gru),
        "gru-stacked": (nn.GRU(3, 2, **stacked), [(2, 3, 3), (4, 2, 2)], gru),
        "nested": (nested, [(2, 3)], plain),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=pathlib.Path)
    torch.manual_seed(0)
    torch.set_default_dtype(torch.float64)
    stored: dict[str, Tensor] = {}
    for name, (layer, shapes, forward) in cases().items():
        for parameter in layer.parameters():
            nn.init.normal_(parameter, std=0.5)
        inputs = [torch.randint(4, s) if isinstance(layer, nn.Embedding) else torch.randn(s) for s in shapes]
        outputs = forward(layer, *inputs)
        loss = torch.stack([y.sin().sum() for y in outputs]).sum()
        if loss.requires_grad:
            loss.backward()
        stored |= {f"{name}/input{i}": x for i, x in enumerate(inputs)}
        stored |= {f"{name}/output{i}": y for i, y in enumerate(outputs)}
        stored |= {f"{name}/state/layer.{key}": t for key, t in layer.state_dict().items()}
        stored |= {f"{name}/grad/layer.{key}": p.grad for key, p in layer.named_parameters() if p.grad is not None}
    safetensors.torch.save_file({key: t.detach().contiguous() for key, t in stored.items()}, parser.parse_args().file)


if __name__ == "__main__":
    main()
