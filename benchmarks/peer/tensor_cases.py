"""Draws small cases for the operators of tensor_ops.py; make_cases.py writes them."""

import functools
import itertools
import math
import random
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import Tensor

from reference import Tensors

Draw = tuple[dict[str, Any], Tensors]  # the arguments, and the inputs
pick: Callable[[list[Any]], Any] = random.choice
between = random.randint


def flag() -> bool:
    return pick([False, True])


def several(count: int, lo: int, hi: int) -> list[int]:
    return [between(lo, hi) for _ in range(count)]


def noise(least_rank: int = 1, least_length: int = 1) -> Tensor:
    rank = between(least_rank, 4)
    return torch.randn(several(rank, least_length, [9, 5, 3, 3][rank - 1]))


def axis_of(x: Tensor) -> int:
    return between(-x.dim(), x.dim() - 1)


def axes_of(x: Tensor) -> list[int]:
    return random.sample(range(x.dim()), between(1, x.dim()))


def along(more: Callable[[int], dict[str, Any]] = lambda _: {}) -> Draw:
    """A tensor and one of its axes. The further arguments may depend on that axis's length."""
    x = noise()
    dim = axis_of(x)
    return {"dim": dim} | more(x.shape[dim]), {"x": x}


def resized(x: Tensor, dim: int, length: int) -> Tensor:
    shape = list(x.shape)
    shape[dim] = length
    return torch.randn(shape)


def window_correlation() -> Draw:
    n, c, factor, size = between(1, 2), pick([1, 3, 16, 32]), pick([1, 2]), several(2, 2, 9)
    args = {"radius": between(0, 3), "factor": factor, "x_major": flag()} | pick([{}, {"scale": 0.3}])
    flow = pick([0.2, 4]) * torch.randn(n, 2, *size) + torch.randn(n, 2, 1, 1)  # neighbours move alike, or apart
    return args, {"x": torch.randn(n, c, *size), "other": torch.randn(n, c, *(s // factor for s in size)), "flow": flow}


def grid_sample() -> Draw:
    n = between(1, 2)
    args = {"mode": pick(["bilinear", "nearest", "bicubic"]), "outside": pick(["zeros", "border", "reflection"]),
            "align_corners": flag()}
    grid = pick([0.6, 3]) * torch.randn(n, *several(2, 1, 4), 2)
    return args, {"x": torch.randn(n, pick([1, 2, 9]), *several(2, 1, 5)), "grid": grid}


def split(length: int) -> dict[str, Any]:
    cuts = [0, *sorted(several(2, 0, length)), length]
    return {"sizes": [end - start for start, end in itertools.pairwise(cuts)]}


def stack() -> Draw:
    x = noise()
    return {"dim": between(-x.dim() - 1, x.dim())}, {"x": x, "other": torch.randn_like(x)}


def flip() -> Draw:
    x = noise()
    return {"dims": axes_of(x)}, {"x": x}


def pad() -> Draw:
    x = noise()
    margins = [several(2, 0, length - 1) for length in x.shape[-between(1, min(x.dim(), 3)):]]
    return {"mode": pick(["reflect", "replicate", "circular"]), "margins": margins}, {"x": x}


def pixel_shuffle(inverse: bool) -> Draw:
    factor, (n, c, h, w) = between(1, 3), several(4, 1, 2)
    shape = (n, c, h * factor, w * factor) if inverse else (n, c * factor**2, h, w)
    return {"factor": factor}, {"x": torch.randn(shape)}


def patches(fold: bool) -> Draw:
    args: dict[str, Any] = {"kernel": several(2, 1, 3), "stride": several(2, 1, 2), "padding": several(2, 0, 1),
                            "dilation": several(2, 1, 2)}
    args |= pick([{}, {}, {"stride": args["kernel"], "dilation": [1, 1]}])
    size = [(k - 1) * d + between(1, 2) for k, d in zip(args["kernel"], args["dilation"])]
    x = torch.randn(between(1, 2), between(1, 2), *size)
    if not fold:
        return args, {"x": x}
    unfolded = torch.nn.functional.unfold(x, args["kernel"], args["dilation"], args["padding"], args["stride"])
    return args | {"size": size}, {"x": torch.randn_like(unfolded)}


def scatter(repeats: bool) -> Draw:
    """Without repeats, since PyTorch also gives a gradient to the values that are overwritten."""
    x = noise()
    dim = axis_of(x)
    values = resized(x, dim, between(1, x.shape[dim]))
    index = torch.randint(x.shape[dim], values.shape)
    if not repeats:
        index = torch.rand_like(x).argsort(dim).narrow(dim, 0, values.shape[dim])
    return {"dim": dim}, {"x": x, "index": index, "values": values}


def sort() -> Draw:
    args, inputs = along()
    return args, {"x": inputs["x"].round()}


def reduction(**more: Callable[[], Any]) -> Draw:
    x = noise(least_length=2)
    return {"dims": axes_of(x), "keepdim": flag()} | {name: draw() for name, draw in more.items()}, {"x": 9 * x}


EQUATIONS = ["ij,jk", "bij,bkj->bik", "ii", "iij->ji", "i,j->ji", "ij,ij->", "...ij,...jk->...ik", "a...,...->...a",
             "bhqd,bhkd->bqhk", "ij,jk,kl->li", "abc,cbd->da", "Ba,aA", "ijk->kj", "bi,ij,bj->b", "iji,jk->k"]


def einsum() -> Draw:
    equation, lengths = pick(EQUATIONS), {letter: between(1, 3) for letter in "abcdhijklqABXY"}
    terms = [term.replace("...", pick(["XY", "Y", ""])) for term in equation.split("->")[0].split(",")]
    return {"equation": equation}, {name: torch.randn([lengths[letter] for letter in term])
                                    for name, term in zip(["x", "other", "third"], terms)}


def attention() -> Draw:
    lead, (queries, keys, width, value_width) = several(between(0, 2), 1, 2), several(4, 1, 4)
    inputs = {"x": torch.randn(*lead, queries, width), "keys": torch.randn(*lead, keys, width),
              "values": torch.randn(*lead, keys, value_width)}
    inputs |= pick([{}, {"mask": torch.randint(2, (*lead, pick([1, queries]), keys), dtype=torch.uint8)},
                    {"bias": torch.randn(queries, keys)}])
    return {"causal": "bias" not in inputs and flag()} | pick([{}, {"scale": 0.4}]), inputs


def activation(**args: float) -> Draw:
    """The points include each activation's kinks."""
    return args, {"x": torch.cat([4 * torch.randn(9), torch.tensor([0, 3, -3, 6, -1, 0.5, 1e-6, -1e-6, 40, -40])])}


def prelu() -> Draw:
    x = noise(2).round()
    return {}, {"x": x, "weight": torch.randn(pick([1, x.shape[1]]))}


def glu() -> Draw:
    args, inputs = along()
    return args, {"x": resized(inputs["x"], args["dim"], 2 * between(1, 2))}


def instance_norm() -> Draw:
    x = noise(3, 2)
    return {}, {"x": x} | pick([{}, {"weight": torch.randn(x.shape[1]), "bias": torch.randn(x.shape[1])}])


def rms_norm() -> Draw:
    x = noise()
    count = between(1, x.dim())
    return {"count": count}, {"x": x} | pick([{}, {"weight": torch.randn(x.shape[-count:])}])


def conv(rank: int, transposed: bool) -> Draw:
    groups, inputs, outputs = several(3, 1, 2)
    kernel, stride, dilation = several(rank, 1, 3), several(rank, 1, 2), several(rank, 1, 2)
    args: dict[str, Any] = {"stride": stride, "padding": [between(0, (k - 1) // 2) for k in kernel],
                            "dilation": dilation, "groups": groups}
    size = [(k - 1) * d + between(1, 3) for k, d in zip(kernel, dilation)]
    weight = torch.randn(groups * outputs, inputs, *kernel)
    if transposed:
        args["output_padding"] = [between(0, s - 1) for s in stride]
        size, weight = several(rank, 1, 3), torch.randn(groups * inputs, outputs, *kernel)
    x = torch.randn(between(1, 2), groups * inputs, *size)
    return args, {"x": x, "weight": weight} | pick([{}, {"bias": torch.randn(groups * outputs)}])


def pool(rank: int, average: bool) -> Draw:
    kernel = several(rank, 1, 3)
    args: dict[str, Any] = {"kernel": kernel, "stride": several(rank, 1, 3), "ceil_mode": flag(),
                            "padding": [between(0, k // 2) for k in kernel]}
    if average:
        args["count_padding"] = flag()
    x = torch.randn(between(1, 2), between(1, 2), *(k + between(0, 2) for k in kernel))
    return pick([args, args, {"size": several(rank, 1, 3)}]), {"x": pick([x, x.round() - 4])}


RANDOM: dict[str, Callable[[], Draw]] = {
    "window_correlation": window_correlation,
    "grid_sample": grid_sample,
    "split": lambda: along(split),
    "chunk": lambda: along(lambda _: {"count": between(1, 4)}),
    "unbind": along,
    "stack": stack,
    "tile": lambda: ({"sizes": several(between(1, 4), 1, 2)}, {"x": noise()}),
    "flip": flip,
    "roll": lambda: along(lambda _: {"shift": between(-9, 9)}),
    "pad": pad,
    "pixel_shuffle": lambda: pixel_shuffle(False),
    "pixel_unshuffle": lambda: pixel_shuffle(True),
    "tril": lambda: ({"diagonal": between(-3, 3)}, {"x": noise(2)}),
    "triu": lambda: ({"diagonal": between(-3, 3)}, {"x": noise(2)}),
    "unfold": lambda: patches(False),
    "fold": lambda: patches(True),
    "arange": lambda: ({"start": between(-4, 4) / 2, "step": pick([1, -2, 0.25])}, {"x": noise()}),
    "full": lambda: ({"sizes": several(between(1, 3), 1, 3)}, {"x": torch.randn(())}),
    "one_hot": lambda: ({"classes": between(3, 5)}, {"index": torch.randint(3, several(between(0, 2), 1, 3))}),
    "scatter": lambda: scatter(False),
    "scatter_add": lambda: scatter(True),
    "cumsum": along,
    "topk": lambda: along(lambda length: {"k": between(1, length), "smallest": flag()}),
    "sort": sort,
    "var": lambda: reduction(biased=flag),
    "std": lambda: reduction(biased=flag),
    "logsumexp": reduction,
    "einsum": einsum,
    "attention": attention,
    "elu": lambda: activation(alpha=pick([1, 0.5])),
    "celu": lambda: activation(alpha=pick([1, 0.5])),
    "hardtanh": lambda: activation(lo=-1, hi=0.5),
    "prelu": prelu,
    "glu": glu,
    "instance_norm": instance_norm,
    "rms_norm": rms_norm,
}
RANDOM |= dict.fromkeys(["selu", "relu6", "hardsigmoid", "hardswish", "mish", "gelu_tanh", "softsign", "logsigmoid"],
                        activation)
for RANK in (1, 3):
    RANDOM |= {f"conv{RANK}d": functools.partial(conv, RANK, False),
               f"conv_transpose{RANK}d": functools.partial(conv, RANK, True),
               f"max_pool{RANK}d": functools.partial(pool, RANK, False),
               f"avg_pool{RANK}d": functools.partial(pool, RANK, True)}


def edge_cases() -> Iterator[tuple[str, str, Draw]]:
    """Inputs that random draws would miss."""
    one = torch.randn(2, 2)
    yield "all-masked", "attention", ({}, {"x": one, "keys": one, "values": one,
                                          "mask": torch.tensor([[0, 0], [0, 1]], dtype=torch.uint8)})
    yield "nan", "sort", ({"dim": 0}, {"x": torch.tensor([math.nan, math.inf, 0, -0.0, 0, -math.inf, math.nan])})
    yield "infinite", "logsumexp", ({"dims": [1]}, {"x": torch.tensor([[1e4, 1e4 + 1], [-math.inf, -1e4]])})
    x = torch.randn(1, 16, 2, 4)  # enough channels, and a smooth enough flow, for a matrix product
    yield "tile", "window_correlation", ({"radius": 1, "factor": 1, "x_major": True},
                                         {"x": x, "other": x.flip(1), "flow": 0.3 * torch.randn(1, 2, 2, 4)})
    for mode, outside in [("bicubic", "reflection"), ("bicubic", "border"), ("bilinear", "reflection")]:
        yield f"{mode}-{outside}", "grid_sample", ({"mode": mode, "outside": outside},
                                                   {"x": torch.randn(1, 1, 3, 4), "grid": 2 * torch.randn(1, 4, 5, 2)})
    halves = torch.tensor([[-0.5, 0], [0, 0], [0.5, 0], [-1, 0], [1, 0]]).view(1, 1, 5, 2)
    yield "halves", "grid_sample", ({"mode": "nearest", "outside": "zeros"},
                                    {"x": torch.arange(1.0, 5).view(1, 1, 1, 4), "grid": halves})
