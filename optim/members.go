package optim

import (
	"errors"
	"fmt"
	"slices"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/presence"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// member is one parameter under training.
type member struct {
	param       *graph.Expr
	rate, decay float64

	// The builder fills in the rest.
	scheduledRate *graph.Expr
	gradient      *graph.Expr
	present       *presence.Condition // when the loss gives the parameter a gradient
	active        *graph.Expr         // a float64 scalar: 1 if this run trains the parameter, and otherwise 0
}

// findMembers lists the parameters that the options train.
func (o Options) findMembers(g *graph.Graph) ([]*member, error) {
	groups := slices.Clone(o.Groups)
	if o.Rate != 0 || len(groups) == 0 {
		rest := slices.DeleteFunc(g.Params(), func(n *graph.Node) bool {
			return slices.ContainsFunc(o.Groups, func(group Group) bool { return slices.Contains(group.Params, n) })
		})
		groups = append(groups, Group{rest, o.Rate, o.Decay})
	}
	var members []*member
	seen := map[*graph.Expr]bool{}
	for _, group := range groups {
		if group.Rate == 0 || !nonNegative(group.Rate, group.Decay) {
			return nil, fmt.Errorf("Rate must be positive and Decay not negative, but they are %v and %v", group.Rate, group.Decay)
		}
		params, err := g.Exprs(group.Params...)
		if err != nil {
			return nil, err
		}
		for _, p := range params {
			if p.Op != nil || seen[p] {
				return nil, fmt.Errorf("%v is no parameter, or is listed twice", p)
			}
			seen[p] = true
			if !p.IsFrozen() {
				members = append(members, &member{param: p, rate: group.Rate, decay: group.Decay})
			}
		}
	}
	if len(members) == 0 {
		return nil, errors.New("there are no parameters to train")
	}
	return members, nil
}

// checkGradients checks what a user's [Gradients] has returned.
func checkGradients(gradients, params []*graph.Expr) error {
	if len(gradients) != len(params) || slices.Contains(gradients, nil) {
		return fmt.Errorf("Gradients must give one gradient for each of the %d parameters", len(params))
	}
	for _, gradient := range gradients {
		if gradient.Err != nil {
			return gradient.Err
		}
	}
	return nil
}

// unlessFrozen is a scalar condition, or 0 in the runs in which a parameter is frozen.
func unlessFrozen(param, condition *graph.Expr) *graph.Expr {
	return condition.Apply(op.If{}, condition.Scalar(0), param.Apply(thawed{param}))
}

// thawed is 0 if a parameter is frozen when a plan is made, and otherwise 1.
type thawed struct{ param *graph.Expr }

func (thawed) Name() string { return "thawed" }

func (t thawed) Lower([]op.Arg) (op.Call, error) {
	flag := 1.0
	if t.param.IsFrozen() {
		flag = 0
	}
	return op.Constant{Value: ir.TensorOf(ir.Type{DType: ir.Int32}, flag)}.Lower(nil)
}
