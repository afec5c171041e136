package graph

import (
	"fmt"
	"strings"
	"sync"

	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// EnterLayer makes all that is built from now on part of a layer, until leave is called. The layer lies within
// the current one, and an empty name enters none. Package nn calls this for each of its layers.
func (g *Graph) EnterLayer(name string) (leave func()) {
	outer := g.scope.Layer
	g.scope.Layer = g.NameInLayer(name)
	return func() { g.scope.Layer = outer }
}

// NameInLayer puts the names of the layers that are being built before a name, joined by dots: "encoder.0.weight".
func (g *Graph) NameInLayer(name string) string {
	if g.scope.Layer == "" || name == "" {
		return g.scope.Layer + name
	}
	return g.scope.Layer + "." + name
}

// SetLayerTraining with false holds a layer, and all within it, in evaluation mode whatever the graph's mode is.
// With true it follows the graph's mode again. The innermost setting counts. It is an error if no such layer has been built.
func (g *Graph) SetLayerTraining(layer string, on bool) error {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	for _, e := range g.exprs {
		if e.Origin != nil && e.Origin.InLayer(layer) {
			g.layerModes.Store(layer, on)
			g.edits++
			return nil
		}
	}
	return fmt.Errorf("the graph has no layer %q", layer)
}

// InLayer reports whether the origin is a layer of that full name, or lies within one.
func (o *Origin) InLayer(layer string) bool {
	return layer != "" && (o.Layer == layer || strings.HasPrefix(o.Layer, layer+"."))
}

// layerMode takes the graph's mode. It is that mode, or 0 if a layer is held in evaluation mode at the time of the run.
type layerMode struct {
	layer string
	modes *sync.Map
}

func (layerMode) Name() string { return "layer_mode" }

func (m layerMode) Lower(args []op.Arg) (op.Call, error) {
	if m.followsGraph() {
		return op.StopGradient{}.Lower(args)
	}
	return op.Constant{Value: ir.NewTensor(ir.Type{DType: ir.Int32})}.Lower(nil)
}

func (m layerMode) followsGraph() bool {
	for layer, isNested := m.layer, true; isNested; layer, _, isNested = strings.CutLast(layer, ".") {
		if on, isSet := m.modes.Load(layer); isSet {
			return on.(bool)
		}
	}
	return true
}
