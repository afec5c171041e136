package partition

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/device/cpu"
	"github.com/eddy/eddy/ir"
)

// program is values of one type on named devices.
type program struct{ ir.Program }

func (p *program) on(device string, primitive ir.Primitive, operands ...*ir.Value) *ir.Value {
	return p.Append(ir.Origin{Device: device}, primitive, ir.Type{}, operands...)
}

func sizesOf(partitions []*Partition) (sizes []string) {
	for _, part := range partitions {
		sizes = append(sizes, fmt.Sprint(part.Device, len(part.Values)))
	}
	return sizes
}

func TestOnlyAWayThroughAnotherDeviceSplitsADevice(t *testing.T) {
	var p program
	first := p.on("a", ir.Exp, p.on(Host, ir.Input{}))
	aside := p.on("b", ir.Exp, first)
	second := p.on("a", ir.Exp, first)
	partitions, _ := new(Devices).Split(&p.Program)
	require.Equal(t, []string{"a2", "b1"}, sizesOf(partitions))

	p.on("a", ir.Add, second, aside)
	partitions, _ = new(Devices).Split(&p.Program)
	require.Equal(t, []string{"a2", "b1", "a1"}, sizesOf(partitions))
}

func TestAnUpdateNeedsItsTargetsReadersAndAllThatCanFail(t *testing.T) {
	var p program
	target, other := p.on(Host, ir.Input{}), p.on(Host, ir.Input{Slot: 1})
	reader := p.on("a", ir.Exp, target)
	fallible := p.on(Host, ir.Host{}, other)
	p.on("a", ir.Exp, other)
	update := p.on("b", ir.Assign{}, target, other)
	_, needs := new(Devices).Split(&p.Program)
	require.ElementsMatch(t, []*ir.Value{reader, fallible}, needs[update])
}

func TestPartitionsHoldEachKernelOnceAndAfterItsOperands(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var p program
		p.on(Host, ir.Input{})
		for range rapid.IntRange(1, 30).Draw(t, "values") {
			operand := rapid.SampledFrom(slices.Clone(p.Values))
			p.on(rapid.SampledFrom([]string{"a", "b", "c"}).Draw(t, "device"), ir.Add, operand.Draw(t, "first"), operand.Draw(t, "second"))
		}
		partitions, _ := new(Devices).Split(&p.Program)
		ordered := ir.Program{Values: p.Values[:1:1]}
		for _, part := range partitions {
			for _, v := range part.Values {
				require.Equal(t, part.Device, v.Origin.Device)
				ordered.Values = append(ordered.Values, v)
			}
		}
		require.Len(t, ordered.Values, len(p.Values))
		require.NoError(t, ordered.Verify())
	})
}

// compiler records the partition that it is given. It has no logarithm.
type compiler struct {
	cpu.Device
	given   *ir.Program
	refuses bool
}

func (c *compiler) Compile(r device.Request) (device.Kernel, error) {
	if r.Primitive == ir.Log {
		return nil, device.Decline("it has no logarithm")
	}
	return nil, nil
}

func (c *compiler) Fuse(p *ir.Program, _ device.Precision) (device.Kernel, error) {
	c.given = p
	if c.refuses {
		return nil, device.Decline("not this one")
	}
	return nil, nil
}

func TestWhatIsDeclinedMovesToTheHost(t *testing.T) {
	var p program
	logarithm := p.on("npu", ir.Log, p.on(Host, ir.Input{}))
	devices := &Devices{Named: map[string]device.Device{Host: cpu.Device{}, "npu": &compiler{}}}
	require.False(t, devices.Accepts(logarithm))
	require.Empty(t, devices.Declined)

	kernel, err := devices.Compile(logarithm)
	require.NoError(t, err)
	require.NotNil(t, kernel)
	require.Equal(t, Host, logarithm.Origin.Device)
	require.Equal(t, []Decline{{logarithm, "npu", device.Decline("it has no logarithm")}}, devices.Declined)
}

func TestAFusedPartitionHasItsConstantsInsideAndGivesWhatOthersUse(t *testing.T) {
	var p program
	x, frozen := p.on(Host, ir.Input{}), p.on(Host, ir.Input{Slot: 1})
	result := p.on("npu", ir.Exp, p.on("npu", ir.Mul, x, frozen))
	p.Outputs = []*ir.Value{p.on(Host, ir.Log, result)}
	npu := &compiler{}
	devices := &Devices{Named: map[string]device.Device{Host: cpu.Device{}, "npu": npu}}
	constants := func(slot int) ([]byte, error) { return [][]byte{nil, make([]byte, 4)}[slot], nil }

	partitions, _, err := devices.SplitAndFuse(&p.Program, constants)
	require.NoError(t, err)
	fused := partitions[0].Fused
	require.Equal(t, []*ir.Value{x}, fused.Operands)
	require.Equal(t, []*ir.Value{result}, fused.Results)
	require.NoError(t, npu.given.Verify())
	require.IsType(t, ir.Literal{}, npu.given.Values[1].Primitive)

	npu.refuses = true
	partitions, _, err = devices.SplitAndFuse(&p.Program, constants)
	require.NoError(t, err)
	require.Len(t, partitions, 1)
	require.Nil(t, partitions[0].Fused)
	require.Equal(t, Host, result.Origin.Device)
}
