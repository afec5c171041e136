"""Prints workloads drawn at random, which nothing was tuned to: make_workloads.py [--seed N] [--count N]."""

import argparse
import json
import math
import random
from collections.abc import Callable
from typing import Any

Draw = tuple[str, dict[str, Any], dict[str, list[int]]]


def length(lo: int, hi: int) -> int:
    """Log-uniform, so that tiny tensors are as likely as large ones."""
    return round(math.exp(random.uniform(math.log(lo), math.log(hi))))


def images(channels: int, least: int = 4, most: int = 160) -> list[int]:
    side = length(least, most)
    return [random.choice([1, 1, 2, 3, 8]), channels, side, side + random.randint(0, side)]


def conv(kernel: int, stride: int = 1, dilation: int = 1, depthwise: bool = False) -> Draw:
    inputs = length(8, 256) if depthwise else length(3, 256)
    weight = [inputs, 1, kernel, kernel] if depthwise else [length(4, 256), inputs, kernel, kernel]
    attrs = {"stride": [stride] * 2, "padding": [dilation * (kernel // 2)] * 2, "dilation": [dilation] * 2,
             "groups": inputs if depthwise else 1}
    return "conv2d", attrs, {"x": images(inputs, most=100), "weight": weight}


def transposed() -> Draw:
    inputs, kernel = length(4, 256), random.choice([2, 3, 4])
    attrs = {"stride": [2, 2], "padding": [(kernel - 1) // 2] * 2}
    return "conv_transpose2d", attrs, {"x": images(inputs, most=60), "weight": [inputs, length(2, 128), kernel, kernel]}


def interpolate() -> Draw:
    x, scale = images(length(1, 128)), random.uniform(0.3, 2.5)
    method = random.choice(["nearest", "bilinear", "bicubic"])
    return "interpolate", {"method": method, "size": [math.ceil(n * scale) for n in x[2:]]}, {"x": x}


def pool() -> Draw:
    kernel = random.choice([2, 3, 3, 5])
    attrs = {"pooling_type": random.choice(["max", "avg"]), "ksize": [kernel] * 2,
             "strides": [random.randint(1, 2)] * 2, "paddings": [(kernel - 1) // 2] * 4}
    return "pool2d", attrs, {"x": images(length(1, 256))}


def correlation() -> Draw:
    x, reach, stride = images(length(4, 196), 8, 80), random.randint(1, 6), random.randint(1, 2)
    attrs = {"pad_size": reach * stride, "kernel_size": 1, "max_displacement": reach * stride, "stride1": 1,
             "stride2": stride}
    return "correlation", attrs, {"a": x, "b": x}


def warp() -> Draw:
    x = images(length(1, 128))
    return "warp", {}, {"x": x, "flow": [x[0], 2, *x[2:]]}


KINDS: dict[str, Callable[[], Draw]] = {
    "conv": lambda: conv(random.choice([3, 3, 5, 7])),
    "strided": lambda: conv(random.choice([3, 5]), stride=2),
    "pointwise": lambda: conv(1),
    "dilated": lambda: conv(3, dilation=random.choice([2, 3, 4])),
    "depthwise": lambda: conv(random.choice([3, 5, 7]), stride=random.randint(1, 2), depthwise=True),
    "transposed": transposed, "interpolate": interpolate, "pool": pool, "correlation": correlation, "warp": warp,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=30)
    args = parser.parse_args()
    random.seed(args.seed)
    for i in range(args.count):
        kind = list(KINDS)[i % len(KINDS)]
        op, attrs, inputs = KINDS[kind]()
        mode = random.choice(["forward", "backward", "backward"])
        print(json.dumps({"name": f"{kind}-{i:02}", "op": op, "mode": mode, "attrs": attrs, "inputs": inputs}))


if __name__ == "__main__":
    main()
