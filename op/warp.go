package op

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/eddy/eddy/ir"
)

// Warp takes (x, flow); its attributes are those of [ir.Warp].
type Warp struct {
	Border bool
	Order  [2]int
}

func (Warp) Name() string { return "warp" }

func (w Warp) Lower(args []Arg) (Call, error) {
	if err := floats(args, 2); err != nil {
		return Call{}, err
	}
	x, flow := args[0], args[1]
	if err := cmp.Or(images("x", x, ir.NCHW), images("the flow", flow, ir.NCHW)); err != nil {
		return Call{}, err
	}
	if want := x.Shape.With(1, 2); !slices.Equal(flow.Shape, want) {
		return Call{}, fmt.Errorf("the flow for x %v must have shape %v, but has %v", x.Shape, want, flow.Shape)
	}
	if x.Shape[2]*x.Shape[3] > ir.MaxLength {
		return Call{}, fmt.Errorf("the images of %v have more than 2^31-1 pixels", x.Shape)
	}
	return NewCall(ir.Warp{Border: w.Border, Order: w.Order}, x.Type, 2), nil
}

// WarpFlowGrad takes (x, flow, gradient), and is a [Warp]'s gradient with respect to its flow.
type WarpFlowGrad Warp

func (WarpFlowGrad) Name() string { return "warp_flow_grad" }

func (w WarpFlowGrad) Lower(args []Arg) (Call, error) {
	if err := floats(args, 3); err != nil {
		return Call{}, err
	}
	forward, err := Warp(w).Lower(args[:2])
	if err == nil && !forward.Type.Equal(args[2].Type) {
		err = fmt.Errorf("the gradient is %v, but the result is %v", args[2].Type, forward.Type)
	}
	return NewCall(ir.Warp{Find: ir.WarpFlow, Border: w.Border, Order: w.Order}, args[1].Type, 3), err
}
