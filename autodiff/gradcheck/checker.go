package gradcheck

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/eddy/eddy/autodiff"
	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/values"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// checker is the state of one call of [Check].
type checker struct {
	Options
	*wide
	random  *rand.Rand
	report  *Report
	order   int // the one that is being checked
	values  map[*graph.Expr]ir.Tensor
	checked map[*graph.Expr]bool // the expressions that have been checked alone
}

// noise draws n standard normal numbers.
func (c *checker) noise(n int) []float64 {
	drawn := make([]float64, n)
	for i := range drawn {
		drawn[i] = c.random.NormFloat64()
	}
	return drawn
}

// run checks the graph. For the second order it then checks the gradient in the same way,
// as a function of the variables and of the vector that the backward pass starts from.
func (c *checker) run(output *graph.Node) (err error) {
	if c.wide, err = c.widen(output); err != nil {
		return err
	}
	c.order = 1
	if err := c.checkGraph(output); err != nil || c.Order == 1 || len(c.report.Failures) > 0 {
		return err
	}
	seed := leaf(c.Graph, ir.TensorOf(c.root.Type, c.noise(c.root.Type.Shape.Size())...))
	gradients, err := autodiff.Backprop([]*graph.Expr{c.root}, []*graph.Expr{seed}, c.variables)
	if err != nil {
		return err
	}
	for i, gradient := range gradients {
		gradients[i] = gradient.Reshape(-1)
	}
	c.order = 2
	c.root = graph.NewExpr(op.Concat{}, gradients...)
	c.variables = append(c.variables, seed)
	return c.checkGraph(output)
}

// checkGraph checks each node under the root that depends on a variable, and then the whole.
func (c *checker) checkGraph(output *graph.Node) error {
	if err := c.evaluate(); err != nil {
		return err
	}
	if !c.values[c.root].IsFinite() {
		return errors.New("the output or its gradient holds a NaN or an infinity here; exec.StopAtNaN finds where it starts")
	}
	varying := map[*graph.Expr]bool{} // the differences hold all else constant, stopped gradients and random masks included
	for _, e := range c.variables {
		varying[e] = true
	}
	for _, e := range operandsUnder(c.root) {
		if e.Op == (op.StopGradient{}) || !slices.ContainsFunc(e.Args, func(arg *graph.Expr) bool { return varying[arg] }) {
			continue
		}
		varying[e] = true
		if !c.checked[e] {
			c.checked[e] = true
			if err := c.checkNode(e, varying); err != nil {
				return fmt.Errorf("%s: %w", c.describe(e), err)
			}
		}
	}
	if len(c.report.Failures) > 0 || !varying[c.root] {
		return nil
	}
	return c.checkWhole(output, varying)
}

// evaluate finds the value of every expression under the root.
func (c *checker) evaluate() error {
	sorted := graph.Sorted(c.root)
	fetch, err := c.Materialise(sorted...)
	if err != nil {
		return err
	}
	machine, err := exec.New(c.Graph)
	if err != nil {
		return err
	}
	results, err := machine.Run(context.Background(), nil, fetch...)
	c.values = map[*graph.Expr]ir.Tensor{}
	for i := 0; i < len(results) && err == nil; i++ {
		c.values[sorted[i]], _, err = values.Read(results[i])
	}
	return err
}

// usersExpr finds the user's expression that e is a copy of, or part of the gradient of.
func (c *checker) usersExpr(e *graph.Expr) *graph.Expr {
	for e.Forward() != nil {
		e = e.Forward()
	}
	if original := c.original[e]; original != nil {
		return original
	}
	return e
}

func (c *checker) describe(e *graph.Expr) string {
	if e.Forward() != nil {
		return fmt.Sprintf("%s in the gradient of %v", e.Op.Name(), c.usersExpr(e))
	}
	return c.usersExpr(e).String()
}

// checkNode checks one op alone, an argument at a time.
func (c *checker) checkNode(e *graph.Expr, varying map[*graph.Expr]bool) error {
	c.report.Nodes++
	for arg := range e.Args {
		if !varying[e.Args[arg]] || !e.Reads(arg) {
			continue
		}
		g, args := graph.New(), make([]*graph.Expr, len(e.Args))
		for i := range args {
			args[i] = leaf(g, c.values[e.Args[i]])
		}
		f, err := newFunction(g, graph.NewExpr(e.Op, args...), args[arg:arg+1], c.deviceOf(e))
		if err != nil {
			return err
		}
		node := c.usersExpr(e).Node()
		what := fmt.Sprintf("%s, input %d", c.describe(e), arg)
		if e.Args[arg].Op == nil && c.original[e.Args[arg]] != nil {
			what += fmt.Sprintf(" (%v)", c.original[e.Args[arg]])
		}
		kinks, wrong, err := c.alongRandomDirections(f, []float64{step})
		if err != nil {
			return err
		}
		if len(kinks) > 0 && c.order == 1 {
			c.report.Kinks = append(c.report.Kinks, Kink{node, arg, unravel(kinks[0], e.Type.Shape), len(kinks), what})
		}
		if wrong != nil {
			index := unravel(wrong.element, e.Args[arg].Type.Shape)
			c.report.Failures = append(c.report.Failures, Failure{node, c.order, arg, index, wrong.analytic, wrong.numeric, what})
		}
	}
	return nil
}

// fullLimit is the number of inputs, and of outputs, up to which every entry of the Jacobian is checked.
const fullLimit = 256

// checkWhole checks what joins the nodes: the sums of gradients, and the executor's passes.
func (c *checker) checkWhole(output *graph.Node, varying map[*graph.Expr]bool) error {
	g, copies := graph.New(), map[*graph.Expr]*graph.Expr{}
	root := graph.Rewrite([]*graph.Expr{c.root}, func(e *graph.Expr) *graph.Expr {
		if e.Op == nil || !varying[e] {
			copies[e] = leaf(g, c.values[e])
		}
		return copies[e]
	})[0]
	variables := slices.DeleteFunc(slices.Clone(c.variables), func(e *graph.Expr) bool { return copies[e] == nil })
	var wrt []*graph.Expr
	for _, e := range variables {
		wrt = append(wrt, copies[e])
	}
	f, err := newFunction(g, root, wrt, c.Device)
	if err != nil {
		return err
	}
	var wrong *mismatch
	c.report.FullJacobian = max(len(f.x), len(f.y)) <= fullLimit
	if c.report.FullJacobian {
		wrong, err = c.entryByEntry(f)
	} else { // Somewhere in a large network a unit is near its kink, which a shorter step does not reach.
		_, wrong, err = c.alongRandomDirections(f, []float64{step, step / 30, step / 1000})
	}
	if err != nil || wrong == nil {
		return err
	}
	variable, index := locate(wrong.element, variables)
	what := fmt.Sprintf("the graph as a whole, for %v", c.usersExpr(variable))
	c.report.Failures = append(c.report.Failures, Failure{output, c.order, -1, index, wrong.analytic, wrong.numeric, what})
	return nil
}

// locate finds an element among variables that lie end to end.
func locate(element int, variables []*graph.Expr) (variable *graph.Expr, index []int) {
	for element >= variables[0].Type.Shape.Size() {
		element -= variables[0].Type.Shape.Size()
		variables = variables[1:]
	}
	return variables[0], unravel(element, variables[0].Type.Shape)
}

// unravel turns an element's place in row order into its index along each axis.
func unravel(element int, shape ir.Shape) []int {
	index := make([]int, len(shape))
	for axis, n := range slices.Backward(shape) {
		index[axis] = element % n
		element /= n
	}
	return index
}
