"""Writes the files that test package pytorch: one checkpoint in each format, and its tensors as safetensors."""

import argparse
import collections
import os
import pathlib

import numpy
import safetensors.torch
import torch
from torch import Tensor


class Command:
    """Unpickling this in Python would make a folder."""

    def __reduce__(self) -> tuple[object, tuple[str]]:
        return os.mkdir, ("code-was-run",)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=pathlib.Path)
    folder = parser.parse_args().folder
    torch.manual_seed(0)
    model = torch.nn.Sequential(torch.nn.Conv2d(2, 3, (1, 2)), torch.nn.BatchNorm2d(3))
    base = torch.randn(4, 6)
    dtypes = [torch.float64, torch.float16, torch.bfloat16, torch.int64, torch.int32, torch.int16, torch.int8]
    odd: dict[str, Tensor] = {str(dtype): (base * 20).to(dtype) for dtype in dtypes} | {
        "uint8": base.abs().to(torch.uint8), "bool": base > 0, "base": base, "tied": base, "transposed": base.T,
        "strided": base[1:, 1::2], "expanded": base[2].expand(3, 6), "scalar": base[3, 5], "empty": base[:0],
        "channels_last": torch.randn(2, 3, 2, 2).contiguous(memory_format=torch.channels_last),
        "parameter": torch.nn.Parameter(base[0]),
    }
    checkpoint = {
        "model": model.state_dict(), "odd": odd, "list": [1.5, (base[1],)], "numbered": {7: base[2]}, "epoch": 3,
        "arguments": argparse.Namespace(rate=0.1), "best": numpy.float64(0.5), "history": numpy.arange(3), "tags": {"a"},
        "counts": collections.defaultdict(int, a=1), "command": Command(), "big": 1 << 70, "size": base.shape,
    }
    want = {f"model.{name}": t for name, t in model.state_dict().items()} | {f"odd.{name}": t for name, t in odd.items()}
    want |= {"list.1.0": base[1], "numbered.7": base[2]}
    safetensors.torch.save_file({name: t.detach().contiguous().clone() for name, t in want.items()}, folder / "want.safetensors")
    for kind, is_zip in {"zip": True, "legacy": False}.items():
        torch.save(checkpoint, folder / f"{kind}.pth", _use_new_zipfile_serialization=is_zip)
        torch.save(checkpoint, folder / f"{kind}-protocol5.pth", pickle_protocol=5, _use_new_zipfile_serialization=is_zip)
    torch.save(model, folder / "model.pth")
    torch.save({"w": base.to_sparse()}, folder / "sparse.pth")
    torch.save({"w": base.to(torch.complex64)}, folder / "complex.pth")


if __name__ == "__main__":
    main()
