"""The operators of docs/more-operators.md, through PyTorch's own kernels. Their attributes come under "args"."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from reference import Ints, Operators, Tensors

Result = Tensor | tuple[Tensor, Tensor]  # the output, and for a ranking its index


def window_correlation(x: Tensor, other: Tensor, flow: Tensor, *, radius: int, factor: int, scale: float = 0,
                       x_major: bool = False) -> Tensor:
    """One level of RAFT's look-up, which samples the volume of all pairs. The other image is factor times smaller."""
    n, c, h, w = x.shape
    volume = (x.flatten(2).transpose(1, 2) @ other.flatten(2)).view(-1, 1, *other.shape[2:])
    pixels = torch.meshgrid(torch.arange(w, device=x.device), torch.arange(h, device=x.device), indexing="xy")
    centres = (torch.stack(pixels, -1) + flow.permute(0, 2, 3, 1)).reshape(-1, 1, 1, 2) / factor
    shifts = torch.arange(-radius, radius + 1, device=x.device)
    window = torch.stack(torch.meshgrid(shifts, shifts, indexing="ij" if x_major else "xy"), -1)
    grid = (2 * (centres + window) + 1) / torch.tensor([other.shape[3], other.shape[2]], device=x.device) - 1
    return F.grid_sample(volume, grid, align_corners=False).view(n, h, w, -1).permute(0, 3, 1, 2) * (scale or 1 / c)


def pad(x: Tensor, *, mode: str, margins: Sequence[Ints]) -> Tensor:
    """PyTorch pads the last one, two or three axes of a tensor that has one or two more."""
    lead = x.shape[:x.dim() - len(margins)]
    y = F.pad(x.reshape(-1, *x.shape[len(lead):]), [n for margin in reversed(margins) for n in margin], mode)
    return y.view(*lead, *y.shape[1:])


def attention(x: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None = None, bias: Tensor | None = None, *,
              causal: bool = False, scale: float | None = None) -> Tensor:
    seen = None if mask is None else mask.bool()
    if causal and seen is not None:  # PyTorch takes one or the other.
        seen, causal = seen & torch.ones(x.shape[-2], keys.shape[-2], dtype=torch.bool).tril(), False
    return F.scaled_dot_product_attention(x, keys, values, seen if bias is None else bias, is_causal=causal, scale=scale)


def max_pool(x: Tensor, *, size: Ints | None = None, kernel: Ints = (), **args: Any) -> Tensor:
    if size:
        return getattr(F, f"adaptive_max_pool{len(size)}d")(x, size)
    return getattr(F, f"max_pool{len(kernel)}d")(x, kernel, **args)


def avg_pool(x: Tensor, *, size: Ints | None = None, kernel: Ints = (), count_padding: bool = False,
             **args: Any) -> Tensor:
    if size:
        return getattr(F, f"adaptive_avg_pool{len(size)}d")(x, size)
    return getattr(F, f"avg_pool{len(kernel)}d")(x, kernel, count_include_pad=count_padding, **args)


def convolution(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    return lambda x, weight, bias=None, **args: function(x, weight, bias, **args)


def spread(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    return lambda x, dims, keepdim=False, biased=False: function(x, dims, keepdim=keepdim, correction=int(not biased))


FUNCTIONS: dict[str, Callable[..., Result]] = {
    "window_correlation": window_correlation,
    "grid_sample": lambda x, grid, mode, outside, align_corners=False: F.grid_sample(x, grid, mode, outside,
                                                                                     align_corners),
    "split": lambda x, dim, sizes: torch.cat(x.split(sizes, dim)[::-1], dim),
    "chunk": lambda x, dim, count: torch.cat(x.chunk(count, dim)[::-1], dim),
    "unbind": lambda x, dim: torch.stack(x.unbind(dim)),
    "stack": lambda x, other, dim: torch.stack([x, other], dim),
    "tile": lambda x, sizes: x.tile(sizes),
    "flip": lambda x, dims: x.flip(dims),
    "roll": lambda x, dim, shift: x.roll(shift, dim),
    "pad": pad,
    "pixel_shuffle": lambda x, factor: F.pixel_shuffle(x, factor),
    "pixel_unshuffle": lambda x, factor: F.pixel_unshuffle(x, factor),
    "tril": lambda x, diagonal: x.tril(diagonal),
    "triu": lambda x, diagonal: x.triu(diagonal),
    "unfold": lambda x, kernel, **args: F.unfold(x, kernel, **args),
    "fold": lambda x, size, kernel, **args: F.fold(x, size, kernel, **args),
    "arange": lambda x, start, step: x * torch.arange(start, start + step * x.shape[-1], step, dtype=x.dtype,
                                                      device=x.device),
    "full": lambda x, sizes: x.expand(sizes).clone(),
    "one_hot": lambda index, classes: F.one_hot(index, classes),
    "scatter": lambda x, index, values, dim: x.scatter(dim, index, values),
    "scatter_add": lambda x, index, values, dim: x.scatter_add(dim, index, values),
    "cumsum": lambda x, dim: x.cumsum(dim),
    "topk": lambda x, dim, k, smallest=False: x.topk(k, dim, not smallest),
    "sort": lambda x, dim: x.sort(dim=dim, stable=True),
    "var": spread(torch.var),
    "std": spread(torch.std),
    "logsumexp": lambda x, dims, keepdim=False: x.logsumexp(dims, keepdim),
    "einsum": lambda equation, x, other=None, third=None: torch.einsum(
        equation, [t for t in (x, other, third) if t is not None]),
    "attention": attention,
    "elu": lambda x, alpha: F.elu(x, alpha),
    "celu": lambda x, alpha: F.celu(x, alpha),
    "selu": lambda x: F.selu(x),
    "prelu": lambda x, weight: F.prelu(x, weight),
    "hardtanh": lambda x, lo, hi: F.hardtanh(x, lo, hi),
    "relu6": lambda x: F.relu6(x),
    # PyTorch's own gradient rounds 1/6 to float32, which would show in the cases for float64.
    "hardsigmoid": lambda x: F.relu6(x + 3) / 6 if x.dtype == torch.float64 else F.hardsigmoid(x),
    "hardswish": lambda x: F.hardswish(x),
    "mish": lambda x: F.mish(x),
    "gelu_tanh": lambda x: F.gelu(x, approximate="tanh"),
    "softsign": lambda x: F.softsign(x),
    "logsigmoid": lambda x: F.logsigmoid(x),
    "glu": lambda x, dim: F.glu(x, dim),
    "instance_norm": lambda x, weight=None, bias=None: F.instance_norm(x, weight=weight, bias=bias),
    "rms_norm": lambda x, count, weight=None: F.rms_norm(x, x.shape[-count:], weight, 1e-5),
    "conv1d": convolution(F.conv1d),
    "conv_transpose1d": convolution(F.conv_transpose1d),
    "conv3d": convolution(F.conv3d),
    "conv_transpose3d": convolution(F.conv_transpose3d),
    "max_pool1d": max_pool,
    "avg_pool1d": avg_pool,
    "max_pool3d": max_pool,
    "avg_pool3d": avg_pool,
}


def run(function: Callable[..., Result], args: dict[str, Any], **inputs: Tensor) -> Tensors:
    result = function(**inputs, **args)
    return {"y": result} if isinstance(result, Tensor) else {"y": result[0], "index": result[1]}


OPS: Operators = {name: functools.partial(run, function) for name, function in FUNCTIONS.items()}
