"""Writes the small classifier that the examples of importing use: make_classifier.py FILE."""

import sys

import torch
from torch import Tensor, nn


class Classifier(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.features = nn.Sequential(nn.Conv2d(3, 8, 3, padding=1), nn.BatchNorm2d(8), nn.ReLU(), nn.MaxPool2d(2),
                                      nn.Conv2d(8, 16, 3, padding=1), nn.ReLU(), nn.AdaptiveAvgPool2d(1))
        self.head = nn.Linear(16, 10)

    def forward(self, images: Tensor) -> Tensor:
        return self.head(self.features(images).flatten(1))


if __name__ == "__main__":
    torch.manual_seed(0)
    torch.onnx.export(Classifier().eval(), (torch.zeros(1, 3, 16, 16),), sys.argv[1], dynamo=False,
                      input_names=["images"], output_names=["logits"], do_constant_folding=False)
