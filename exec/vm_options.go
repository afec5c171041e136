package exec

import (
	"reflect"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/graph"
)

// tapeOptions is what Gorgonia's options ask for.
type tapeOptions struct {
	dual, evaluating, watching bool
	dualNodes                  []*graph.Node
}

// readTapeOptions applies the options, which work on nothing else, to a tape machine that never runs.
func readTapeOptions(options []gorgonia.VMOpt) (o tapeOptions) {
	const watchNaN, watchInf, bindDualValues = 1 << 2, 1 << 3, 1 << 7
	if len(options) == 0 {
		return o
	}
	empty := gorgonia.NewGraph()
	gorgonia.NewScalar(empty, tensor.Float32)
	probe := gorgonia.NewTapeMachine(empty, options...)
	defer func() { _ = probe.Close() }()
	fields := reflect.ValueOf(probe).Elem()
	flags := fields.FieldByName("runFlags").Uint()
	o = tapeOptions{dual: flags&bindDualValues != 0, evaluating: fields.FieldByName("evalMode").Bool(), watching: flags&(watchNaN|watchInf) != 0}
	for _, n := range fields.FieldByName("bindNodesDV").Seq2() {
		o.dualNodes = append(o.dualNodes, (*graph.Node)(n.UnsafePointer()))
	}
	return o
}
