package devicetest_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/device/cpu"
	"github.com/eddy/eddy/device/devicetest"
	"github.com/eddy/eddy/ir"
)

var (
	three    = ir.Type{Shape: ir.Shape{3}}
	negation = devicetest.Case{Primitive: ir.Neg, Operands: []ir.Tensor{ir.TensorOf(three, 1, -2, 3)}, Result: three}
)

// careless is a device with a wrong kernel.
type careless struct{ cpu.Device }

func (d careless) Compile(r device.Request) (device.Kernel, error) {
	r.Primitive = ir.Abs
	return d.Device.Compile(r)
}

func ExampleCheck() {
	fmt.Println(devicetest.Check(cpu.Device{}, negation, devicetest.Options{}))
	fmt.Println(devicetest.Check(careless{}, negation, devicetest.Options{}))
	// Output:
	// <nil>
	// neg of [float32[3]] to float32[3]: element 0 of float32[3] is 1, but the CPU's is -1
}

func TestTheCPUPasses(t *testing.T) {
	for kind, tally := range devicetest.Run(t, cpu.Device{}, devicetest.Options{}) {
		switch kind {
		case "composite": // It takes the parts.
			require.Equal(t, devicetest.Tally{Declined: 40}, tally)
		case "strided": // A transposition's result and a convolution's weight must be dense, for example.
			require.Greater(t, tally.Ran, 30)
		default:
			require.Equal(t, devicetest.Tally{Ran: 40}, tally, kind)
		}
	}
}

// fuser takes sums alone.
type fuser struct{ cpu.Device }

func (fuser) Compile(r device.Request) (device.Kernel, error) {
	if r.Primitive != ir.Add {
		return nil, device.Decline("it only adds")
	}
	return nil, nil
}

func (f fuser) Fuse(p *ir.Program, precision device.Precision) (device.Kernel, error) {
	return f.Device.Compile(device.RequestFor(p.Outputs[0], precision))
}

func TestDeclinedRequestsAreCounted(t *testing.T) {
	tallies := devicetest.Run(t, fuser{}, devicetest.Options{})
	require.Equal(t, devicetest.Tally{Declined: 40}, tallies["conv"])
	require.Positive(t, tallies["binary"].Ran)
	require.Positive(t, tallies["binary"].Declined)
}

// faulty spoils each call after it has run.
type faulty struct {
	cpu.Device
	spoil func(result, operand []float32)
}

type faultyStream struct {
	device.Stream
	*faulty
}

func (f *faulty) NewStream() (device.Stream, error) {
	s, err := f.Device.NewStream()
	return faultyStream{s, f}, err
}

func (s faultyStream) Launch(k device.Kernel, c device.Call) error {
	_ = s.Stream.Launch(k, c)
	s.spoil(ir.Reinterpret[float32](c.Results[0].Bytes()), ir.Reinterpret[float32](c.Operands[0].Bytes()))
	return nil
}

func TestFaultsAreFound(t *testing.T) {
	var drift float32
	for message, spoil := range map[string]func(result, operand []float32){
		"element 2":         func(result, _ []float32) { result[2] *= 1.001 },
		"is NaN":            func(result, _ []float32) { result[0] = float32(math.NaN()) },
		"changed operand 0": func(_, operand []float32) { operand[0] = 7 },
		"other bits":        func(result, _ []float32) { result[0], drift = result[0]+drift, drift+1e-6 },
	} {
		require.ErrorContains(t, devicetest.Check(&faulty{spoil: spoil}, negation, devicetest.Options{}), message)
	}
	zero := ir.NewTensor(ir.Type{DType: ir.Int32})
	division := devicetest.Case{Primitive: ir.Div, Operands: []ir.Tensor{zero, zero}, Result: zero.Type}
	require.NoError(t, devicetest.Check(cpu.Device{}, division, devicetest.Options{}))
	require.ErrorContains(t, devicetest.Check(&faulty{spoil: func(_, _ []float32) {}}, division, devicetest.Options{}), "divide by zero")
}
