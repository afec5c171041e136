package graph

import (
	"errors"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"slices"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/internal/unexported"
	"github.com/eddy/eddy/internal/values"
	"github.com/eddy/eddy/ir"
)

// Role is what a leaf is for.
type Role uint8

// The roles. All but Input are saved in checkpoints.
const (
	Input          Role = iota
	Parameter           // trained by optimisers
	Frozen              // a parameter or state that no run changes
	State               // changed by the model, as running means are
	OptimiserState      // changed by an optimiser
	OptionalState       // an optimiser's state that is usually all zeros, and then left out of checkpoints
)

func (r Role) String() string {
	if r > OptionalState {
		return fmt.Sprintf("role %d", uint8(r))
	}
	return [...]string{"input", "parameter", "frozen parameter", "state", "optimiser state", "optional optimiser state"}[r]
}

// Seed sets the seed of the parameters and the random ops that are made from now
// on. Their values depend on it and on their names, not on the order of building.
func (g *Graph) Seed(seed uint64) { g.seed = seed }

// Rand returns the random numbers that belong to a name under the graph's seed.
func (g *Graph) Rand(name string) *rand.Rand {
	h := fnv.New64a()
	_, _ = h.Write([]byte(name))
	return rand.New(rand.NewPCG(g.seed, h.Sum64()))
}

// Input adds a tensor to be fed. The shape is an example: eddy's executor takes
// any other of the same rank that the ops accept. See [Graph.Try] for errors.
func (g *Graph) Input(name string, dtype tensor.Dtype, shape ...int) *Node {
	return g.leaf(Input, name, dtype, shape, nil)
}

// InputOf adds an input that has a value until another is fed. An input that gives a size or a scale needs one.
func (g *Graph) InputOf(name string, value tensor.Tensor) *Node {
	held, _, err := values.Read(value)
	if err != nil {
		return g.Try(nil, fmt.Errorf("input %q: %w", name, err))
	}
	return g.leaf(Input, name, value.Dtype(), held.Shape, func(t ir.Tensor) error {
		copy(t.Data, held.Data)
		return nil
	})
}

// Param adds a parameter to be trained.
func (g *Graph) Param(name string, init Initialiser, dtype tensor.Dtype, shape ...int) *Node {
	return g.Leaf(Parameter, name, init, dtype, shape...)
}

// Leaf adds a named tensor with a value in any role.
func (g *Graph) Leaf(role Role, name string, init Initialiser, dtype tensor.Dtype, shape ...int) *Node {
	return g.leaf(role, name, dtype, shape, func(t ir.Tensor) error {
		if init == nil {
			return errors.New("the initialiser is nil")
		}
		if role == Parameter && !t.DType.IsFloat() {
			return fmt.Errorf("%v cannot be trained", t.DType)
		}
		return init(t, g.Rand(name))
	})
}

// Const adds a tensor that never changes.
func (g *Graph) Const(value tensor.Tensor) *Node {
	held, _, err := values.Read(value)
	if err != nil {
		return g.Try(nil, fmt.Errorf("constant: %w", err))
	}
	built, err := g.Materialise(Constant(held.As(held.DType)))
	if err != nil {
		return g.Try(nil, err)
	}
	return built[0]
}

// leaf adds a leaf, which has a value if there is a function to fill it in. If that fails, the
// result is a stand-in of the same element type, so that a type assertion on its data still holds.
func (g *Graph) leaf(role Role, name string, dtype tensor.Dtype, shape []int, fill func(ir.Tensor) error) *Node {
	n, err := g.addLeaf(role, name, dtype, shape, fill)
	if scalar, unsupported := values.TypeOf(dtype, nil); err != nil && unsupported == nil {
		return g.fail(err, scalar.DType)
	}
	return g.Try(n, err)
}

func (g *Graph) addLeaf(role Role, name string, dtype tensor.Dtype, shape []int, fill func(ir.Tensor) error) (*Node, error) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.readForeign()
	t, err := values.TypeOf(dtype, shape)
	switch {
	case role > OptionalState:
		err = errors.New("there is no such role")
	case name == "" || g.names[name]:
		err = errors.New("every input and parameter needs a name of its own")
	case err != nil && role == Input && slices.Contains(shape, -1):
		err = fmt.Errorf("%w; give an example, and then feed any length", err)
	}
	var value gorgonia.Value
	if err == nil && fill != nil {
		value, err = newValue(t, dtype, fill)
	}
	if err != nil {
		return nil, fmt.Errorf("%v %q: %w", role, name, err)
	}
	n := g.addInput(name, dtype, shape, value)
	g.recordLeaf(n, role, t, g.here())
	return n, nil
}

func newValue(t ir.Type, dtype tensor.Dtype, fill func(ir.Tensor) error) (gorgonia.Value, error) {
	held, err := values.Alloc(t)
	if err != nil {
		return nil, err
	}
	if err := fill(held); err != nil {
		return nil, err
	}
	return values.Value(held, dtype), nil
}

func (g *Graph) addInput(name string, dtype tensor.Dtype, shape []int, value gorgonia.Value) *Node {
	options := []gorgonia.NodeConsOpt{gorgonia.WithName(name), gorgonia.WithShape(shape...)}
	if value != nil {
		options = append(options, gorgonia.WithValue(value))
	}
	unexported.AnnounceNode(g.ExprGraph)
	return gorgonia.NewTensor(g.ExprGraph, dtype, len(shape), options...)
}

func (g *Graph) recordLeaf(n *Node, role Role, t ir.Type, origin *Origin) *Expr {
	e := &Expr{Name: n.Name(), Role: role, Type: t, Origin: origin, serial: serials.Add(1)}
	g.record(n, e)
	g.leaves = append(g.leaves, e)
	g.names[e.Name] = true
	return e
}

// Params lists the parameters that are not frozen, in the order in which they were made.
func (g *Graph) Params() []*Node { return g.Leaves(Parameter) }

// Leaves lists the leaves that have one of the roles.
func (g *Graph) Leaves(roles ...Role) []*Node {
	var found []*Node
	for _, e := range g.leavesIn(roles...) {
		found = append(found, e.Node())
	}
	return found
}

func (g *Graph) leavesIn(roles ...Role) []*Expr {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.readForeign()
	return slices.DeleteFunc(slices.Clone(g.leaves), func(e *Expr) bool { return !slices.Contains(roles, e.Role) })
}

// SetRole changes what leaves are for: it freezes and thaws parameters, and makes parameters of Gorgonia's variables.
func (g *Graph) SetRole(role Role, leaves ...*Node) error {
	exprs, err := g.Exprs(leaves...)
	if err != nil {
		return err
	}
	if role > OptionalState {
		return fmt.Errorf("there is no %v", role)
	}
	if i := slices.IndexFunc(exprs, func(e *Expr) bool { return e.Op != nil }); i >= 0 {
		return fmt.Errorf("node %d of those given is no input or parameter", i)
	}
	for _, e := range exprs {
		e.Role = role
	}
	g.edits++
	return nil
}

// Freeze keeps parameters or state, such as running statistics, as they are in all later runs, even under
// an optimiser that was built before. It also takes them out of [Graph.Params]. [Graph.Load] still sets them.
func (g *Graph) Freeze(leaves ...*Node) error { return g.SetRole(Frozen, leaves...) }

// Training returns the int32 scalar input that is 1, as at first, in training
// mode and 0 in evaluation mode. Feed it to choose the mode of one run.
//
// While a layer is being built, the result is that layer's own mode, which [Graph.SetLayerTraining] affects too.
func (g *Graph) Training() *Node {
	if g.scope.Layer == "" {
		return g.trainingInput()
	}
	return g.Try(Apply(layerMode{g.scope.Layer, &g.layerModes}, g.trainingInput()))
}

func (g *Graph) trainingInput() *Node {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.readForeign()
	return g.trainingLeaf().Node()
}

// SetTraining chooses the mode of the runs that do not feed [Graph.Training].
func (g *Graph) SetTraining(on bool) {
	g.store().Lock()
	defer g.store().Unlock()
	if mode, ok := g.trainingInput().Value().(*gorgonia.I32); ok {
		*mode = 0
		if on {
			*mode = 1
		}
	}
}

// FreshName returns the prefix, followed by the least number that makes it a name that no leaf has.
func (g *Graph) FreshName(prefix string) string {
	for i := 0; ; i++ {
		if name := fmt.Sprint(prefix, i); !g.names[name] {
			return name
		}
	}
}
