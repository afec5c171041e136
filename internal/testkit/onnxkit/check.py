"""Checks each ONNX file that is named, and prints its operators on a line."""

import sys

import onnx  # type: ignore[import-not-found]

for path in sys.argv[1:]:
    model = onnx.load(path)
    onnx.checker.check_model(model, full_check=True)
    print(*(node.op_type for node in model.graph.node))
