package dist

import (
	"fmt"
	"unsafe"

	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/dist/internal/mpi"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// allReduce is an op and its primitive: its arguments end to end, summed over the ranks.
type allReduce struct{ world *World }

func (allReduce) Name() string   { return "all_reduce" }
func (allReduce) String() string { return "" }

func (a allReduce) Lower(args []op.Arg) (op.Call, error) {
	length := 0
	for _, arg := range args {
		length += arg.Shape.Size()
	}
	return op.NewCall(a, args[0].Shaped(ir.Shape{length}), len(args)), nil
}

// network is the device that runs allReduce, and so is its own driver and stream. The executor gives it a
// goroutine, and brings it what a GPU has computed as it does the CPU: through pinned memory, on a copying stream.
type network struct{}

func init() { device.Register(network{}.Name(), network{}) }

func (network) Name() string                         { return "mpi" }
func (n network) Open(string) (device.Device, error) { return n, nil }
func (network) Survey() []device.Finding             { return nil }
func (n network) NewStream() (device.Stream, error)  { return n, nil }
func (network) Wait() error                          { return nil }
func (network) Close() error                         { return nil }

type reduction struct {
	allReduce
	t       ir.Type
	purpose string
}

func (network) Compile(r device.Request) (device.Kernel, error) {
	if a, ok := r.Primitive.(allReduce); ok {
		return reduction{a, r.Result, fmt.Sprint("gradients ", r.Operands)}, nil
	}
	return nil, device.Decline("it only sums over ranks")
}

func (network) Launch(k device.Kernel, call device.Call) error {
	r, sums := k.(reduction), call.Results[0]
	var from unsafe.Pointer
	if len(call.Operands) == 1 {
		from = call.Operands[0].Address
	} else {
		rest := sums.Bytes()
		for _, part := range call.Operands {
			rest = rest[copy(rest, part.Bytes()):]
		}
	}
	element := [...]mpi.Datatype{ir.Float32: mpi.Float, ir.Float64: mpi.Double}[r.t.DType]
	return r.world.together(r.purpose, func() error { return r.world.mpi.Sum(sums.Address, from, r.t.Shape.Size(), element) })
}
