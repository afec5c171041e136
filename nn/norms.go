package nn

import (
	"cmp"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/nodes"
)

// affine gives a normalisation its weight, which starts as ones, and its bias.
func (o owner) affine(w *Weights, epsilon float64, shape ...int) nodes.NormOptions {
	return nodes.NormOptions{Weight: o.weight(w, graph.Fill(1), shape...), Bias: o.bias(w, false, shape...), Epsilon: epsilon}
}

// BatchNorm is [nodes.BatchNorm].
type BatchNorm struct {
	Name              string
	Momentum, Epsilon float64
	Weights
	RunningMean, RunningVariance *graph.Node
}

func (b *BatchNorm) lacksName() bool { return b.Name == "" }

// Apply implements [Layer].
func (b *BatchNorm) Apply(x *graph.Node) *graph.Node {
	fields := append(b.fields(false), &b.RunningMean, &b.RunningVariance)
	return own(b.Name, x, 2, fields, func(o owner) (*graph.Node, error) {
		channels := x.Shape()[1]
		return nodes.BatchNorm(x,
			o.leaf(&b.RunningMean, graph.State, "running_mean", graph.Zeros, channels),
			o.leaf(&b.RunningVariance, graph.State, "running_var", graph.Fill(1), channels),
			nodes.BatchNormOptions{NormOptions: o.affine(&b.Weights, b.Epsilon, channels), Momentum: b.Momentum})
	})
}

// LayerNorm is [nodes.LayerNorm], by default over the last axis alone.
type LayerNorm struct {
	Name    string
	Axes    int
	Epsilon float64
	Weights
}

func (l *LayerNorm) lacksName() bool { return l.Name == "" }

// Apply implements [Layer].
func (l *LayerNorm) Apply(x *graph.Node) *graph.Node {
	axes := cmp.Or(l.Axes, 1)
	return own(l.Name, x, axes, l.fields(false), func(o owner) (*graph.Node, error) {
		return nodes.LayerNorm(x, axes, o.affine(&l.Weights, l.Epsilon, x.Shape()[x.Dims()-max(axes, 0):]...))
	})
}

// GroupNorm is [nodes.GroupNorm].
type GroupNorm struct {
	Name    string
	Groups  int
	Epsilon float64
	Weights
}

func (n *GroupNorm) lacksName() bool { return n.Name == "" }

// Apply implements [Layer].
func (n *GroupNorm) Apply(x *graph.Node) *graph.Node {
	return own(n.Name, x, 2, n.fields(false), func(o owner) (*graph.Node, error) {
		return nodes.GroupNorm(x, n.Groups, o.affine(&n.Weights, n.Epsilon, x.Shape()[1]))
	})
}

// InstanceNorm is [nodes.InstanceNorm]. As in PyTorch, it has a weight and a bias only if it is Affine.
type InstanceNorm struct {
	Name    string
	Affine  bool
	Epsilon float64
	Weights
}

func (n *InstanceNorm) lacksName() bool { return n.Name == "" }

// Apply implements [Layer].
func (n *InstanceNorm) Apply(x *graph.Node) *graph.Node {
	if !n.Affine {
		defer Of(x).Scope(n.Name).End()
		return Of(x).InstanceNorm(nodes.NormOptions{Epsilon: n.Epsilon}).node
	}
	return own(n.Name, x, 3, n.fields(false), func(o owner) (*graph.Node, error) {
		return nodes.InstanceNorm(x, o.affine(&n.Weights, n.Epsilon, x.Shape()[1]))
	})
}

// RMSNorm is [nodes.RMSNorm], by default over the last axis alone. It has a weight and no bias.
type RMSNorm struct {
	Name    string
	Axes    int
	Epsilon float64
	Weight  *graph.Node
}

func (n *RMSNorm) lacksName() bool { return n.Name == "" }

// Apply implements [Layer].
func (n *RMSNorm) Apply(x *graph.Node) *graph.Node {
	axes := cmp.Or(n.Axes, 1)
	return own(n.Name, x, axes, []**graph.Node{&n.Weight}, func(o owner) (*graph.Node, error) {
		weight := o.leaf(&n.Weight, graph.Parameter, "weight", graph.Fill(1), x.Shape()[x.Dims()-max(axes, 0):]...)
		return nodes.RMSNorm(x, axes, nodes.NormOptions{Weight: weight, Epsilon: n.Epsilon})
	})
}
