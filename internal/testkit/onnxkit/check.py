"""Checks each ONNX file that is named, and prints its operators on a line."""

import sys

from onnx import checker, load  # type: ignore

for path in sys.argv[1:]:
    model = load(path)
    checker.check_model(model, full_check=True)
    print(*(node.op_type for node in model.graph.node))
