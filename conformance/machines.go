package conformance

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/eddy/eddy/autodiff"
	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/values"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/nodes"
)

var machines = map[string]func(job) (outcome, error){"tape": onTape, "lisp": onLisp}

// machineFor gives the way to run a job, and the device for its nodes, which is "" on Gorgonia's machines.
func machineFor(on string) (run func(job) (outcome, error), device string) {
	if run, isGorgonias := machines[on]; isGorgonias {
		return run, ""
	}
	return onExecutor, on
}

// list returns the names in order, each with a prefix added, and the nodes in the same order.
func (n Nodes) list(prefix string) (names []string, nodes []*graph.Node) {
	for _, name := range slices.Sorted(maps.Keys(n)) {
		names = append(names, prefix+name)
		nodes = append(nodes, n[name])
	}
	return names, nodes
}

func onExecutor(j job) (_ outcome, err error) {
	names, fetch := j.outputs.list("output.")
	if gradientNames, wrt := j.wrt.list("grad."); len(wrt) > 0 {
		gradients, err := autodiff.VJP([]*graph.Node{j.root}, []*graph.Node{j.seed}, wrt)
		if err != nil {
			return outcome{}, err
		}
		names = append(names, gradientNames...)
		fetch = append(fetch, gradients...)
	}
	m, err := exec.New(j.Graph, j.options...)
	if err != nil {
		return outcome{}, err
	}
	defer func() { err = errors.Join(err, m.Close()) }()
	placement, err := m.Placement(nil, fetch...)
	if err != nil {
		return outcome{}, err
	}
	results, err := m.Run(context.Background(), nil, fetch...)
	if err != nil {
		return outcome{}, err
	}
	got, err := collect(names, func(i int) (gorgonia.Value, error) { return results[i], nil })
	return outcome{got.tensors, placement.Declined}, err
}

func onTape(j job) (outcome, error) {
	_, wrt := j.wrt.list("")
	if len(wrt) > 0 {
		if _, err := gorgonia.Grad(j.cost(), wrt...); err != nil {
			return outcome{}, cmp.Or(j.Err(), err)
		}
	}
	return j.onGorgonia(func() gorgonia.VM { return gorgonia.NewTapeMachine(j.ExprGraph, gorgonia.BindDualValues(wrt...)) })
}

// onLisp runs the subgraph under one root. The lisp machine needs that root to be a float, and a scalar if it is to differentiate.
func onLisp(j job) (outcome, error) {
	_, outputs := j.outputs.list("")
	root := j.Try(nodes.Join(outputs...))
	options := []gorgonia.VMOpt{gorgonia.ExecuteFwdOnly()}
	if len(j.wrt) > 0 {
		root = j.cost()
		options = nil
	}
	return j.onGorgonia(func() gorgonia.VM { return gorgonia.NewLispMachine(j.SubgraphRoots(root), options...) })
}

// cost is the scalar whose gradient at the root is the seed.
func (j job) cost() *graph.Node {
	return j.Try(nodes.Sum(j.Try(nodes.Mul(j.root, j.seed)), nodes.ReduceOptions{}))
}

func (j job) onGorgonia(newMachine func() gorgonia.VM) (outcome, error) {
	if err := j.Err(); err != nil {
		return outcome{}, err
	}
	names, outputs := j.outputs.list("output.")
	gradientNames, wrt := j.wrt.list("grad.")
	m := newMachine()
	defer func() { _ = m.Close() }()
	if err := m.RunAll(); err != nil {
		return outcome{}, err
	}
	return collect(append(names, gradientNames...), func(i int) (gorgonia.Value, error) {
		if i < len(outputs) {
			return outputs[i].Value(), nil
		}
		return wrt[i-len(outputs)].Grad()
	})
}

func collect(names []string, value func(i int) (gorgonia.Value, error)) (outcome, error) {
	results := map[string]ir.Tensor{}
	for i, name := range names {
		v, err := value(i)
		if err == nil {
			results[name], _, err = values.Read(v)
		}
		if err != nil {
			return outcome{}, err
		}
	}
	return outcome{tensors: results}, nil
}
