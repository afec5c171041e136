package main

import (
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/examples/flownet/models"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/onnx"
	"github.com/eddy/eddy/onnx/convert"
)

func TestEveryModelExportsForEachTargetOrTheErrorNamesTheNode(t *testing.T) {
	skipIfShort(t)
	for _, m := range models.All {
		g := graph.New()
		frames := []*graph.Node{g.Input("frame1", tensor.Float32, 1, 3, 64, 64), g.Input("frame2", tensor.Float32, 1, 3, 64, 64)}
		flow := m.New(g).Predict(frames[0], frames[1], models.ScalesFor(64, 64))
		for _, table := range convert.Tables {
			_, err := onnx.Export(frames, onnx.Outputs{"flow": flow}, onnx.Options{Target: table.Name})
			if table.Name == "ascend" || table.Name == "coreml" && m.Name != "flownets" {
				require.Error(t, err, "%s for %s", m.Name, table.Name)
				require.Regexp(t, `\w+ .*built at .*\.go:\d+.*: `+table.Name+" ", err.Error())
			} else {
				require.NoError(t, err, "%s for %s", m.Name, table.Name)
			}
		}
	}
}
