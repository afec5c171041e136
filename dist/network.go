package dist

import (
	"fmt"

	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/dist/internal/mpi"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// allReduce is an op and its primitive: its arguments end to end, summed over the ranks.
type allReduce struct {
	world   *World
	inline  bool   // it runs on the CPU's stream
	purpose string // what the ranks must agree on; lowering adds the types
}

func (allReduce) Name() string   { return "all_reduce" }
func (allReduce) String() string { return "" }

func (allReduce) Traits() ir.Traits                       { return ir.Traits{Kind: ir.Computed} }
func (allReduce) Flops(_ []ir.Type, sums ir.Type) float64 { return float64(sums.Shape.Size()) }

func (allReduce) Check(parts []ir.Type, sums ir.Type) error {
	bytes := 0
	for _, part := range parts {
		bytes += part.Bytes()
	}
	if bytes != sums.Bytes() {
		return fmt.Errorf("the parts have %d bytes", bytes)
	}
	return nil
}

func (a allReduce) Lower(args []op.Arg) (op.Call, error) {
	length, types := 0, make([]ir.Type, len(args))
	for i, arg := range args {
		length += arg.Shape.Size()
		types[i] = arg.Type
	}
	a.purpose += fmt.Sprint(types)
	var primitive ir.Primitive = a
	if a.inline {
		primitive = ir.Host{Label: a.Name(), Run: a.run}
	}
	return op.NewCall(primitive, args[0].Shaped(ir.Shape{length}), len(args)), nil
}

// run sums one part from where it lies. It first copies several into the result, and sums them there.
func (a allReduce) run(sums ir.Tensor, parts []ir.Tensor) error {
	var from []byte
	if len(parts) == 1 {
		from = parts[0].Data
	} else {
		rest := sums.Data
		for _, part := range parts {
			rest = rest[copy(rest, part.Data):]
		}
	}
	element := [...]mpi.Datatype{ir.Float32: mpi.Float, ir.Float64: mpi.Double}[sums.DType]
	return a.world.together(a.purpose, func() error {
		return a.world.mpi.Sum(sums.Data, from, element)
	})
}

// network is the device that runs allReduce. Having no state, it is also its own driver and stream. The executor
// gives it a goroutine, and copies a GPU's results to it as it would to the CPU: through pinned memory.
type network struct{}

func init() { device.Register(network{}.Name(), network{}) }

func (network) Name() string                         { return "mpi" }
func (n network) Open(string) (device.Device, error) { return n, nil }
func (network) Survey() []device.Finding             { return nil }
func (n network) NewStream() (device.Stream, error)  { return n, nil }
func (network) Wait() error                          { return nil }
func (network) Close() error                         { return nil }

// reduction is the kernel of an allReduce, with the type of its result.
type reduction struct {
	allReduce
	t ir.Type
}

func (network) Compile(r device.Request) (device.Kernel, error) {
	if a, ok := r.Primitive.(allReduce); ok {
		return reduction{a, r.Result}, nil
	}
	return nil, device.Decline("it only sums over ranks")
}

func (network) Launch(k device.Kernel, call device.Call) error {
	r, parts := k.(reduction), make([]ir.Tensor, len(call.Operands))
	for i, operand := range call.Operands {
		parts[i].Data = operand.Bytes()
	}
	return r.run(ir.Tensor{Type: r.t, Data: call.Results[0].Bytes()}, parts)
}
