// Package npu runs partitions of a graph on neural processors, through ONNX Runtime. Each is
// converted to ONNX and compiled once by a vendor's execution provider. docs/npu.md lists the targets.
//
// Importing it registers the devices "npu:TARGET". Nothing is loaded until one is opened.
package npu

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/internal/onnx/converter"
	"github.com/eddy/eddy/internal/onnx/ort"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/onnx/convert"
)

// Options says how to reach a target. The zero value is what annotations get.
type Options struct {
	Library  string            // the path of ONNX Runtime; the default is $EDDY_ONNXRUNTIME, or else the system's
	Plugin   string            // the path of the provider's library, if that is not built into the runtime
	Provider map[string]string // the provider's own options, which are passed on as they are, over the target's defaults
}

// Device is one target. It is a [device.Fuser] that works in the host's memory.
type Device struct {
	name     string
	table    convert.Table
	runtime  *ort.Runtime
	provider ort.Provider
}

// Open returns a device for a target such as "openvino", to be given to exec.WithDevices. The target
// "reference" is the runtime's CPU provider, and "reference/ascend" is that under Ascend's table.
func Open(name string, o Options) (*Device, error) {
	own, borrowed, borrows := strings.Cut(name, "/")
	i := slices.IndexFunc(targets, func(t target) bool { return t.name == own })
	if i < 0 || borrows && own != reference {
		return nil, fmt.Errorf("the NPUs are %v, and %s/TARGET under another's table", targetNames(), reference)
	}
	if !borrows {
		borrowed = own
	}
	t, d := targets[i], &Device{name: "npu:" + name}
	if own == reference && (o.Plugin != "" || len(o.Provider) > 0) {
		return nil, fmt.Errorf("%s takes no plug-in and no provider options", d.name)
	}
	var err error
	if d.table, err = convert.Named(borrowed); err != nil {
		return nil, err
	}
	if d.runtime, err = ort.Load(o.Library); err != nil {
		return nil, err
	}
	if own != reference && o.Plugin == "" && !slices.Contains(d.runtime.Providers, t.provider) {
		return nil, fmt.Errorf("ONNX Runtime %s has %v, and no %s: install %s, and set %s to the path of its library",
			d.runtime.Version, d.runtime.Providers, t.provider, t.install, ort.LibraryVariable)
	}
	d.provider = ort.Provider{Name: t.provider, Plugin: o.Plugin, Options: map[string]string{}}
	maps.Copy(d.provider.Options, t.defaults)
	maps.Copy(d.provider.Options, o.Provider)
	if _, err := d.compile(probe()); err != nil {
		return nil, fmt.Errorf("%s does not start, for which it needs %s: %w", t.provider, t.install, err)
	}
	return d, nil
}

// probe is a small convolution. A provider that is built in compiles it only if its hardware is there too.
func probe() *ir.Program {
	p, images, filters := new(ir.Program), ir.Type{Shape: ir.Shape{1, 16, 16, 16}}, ir.Type{Shape: ir.Shape{16, 16, 1, 1}}
	x := p.Append(ir.Origin{}, ir.Input{}, images)
	weight := p.Append(ir.Origin{}, ir.Literal{Data: ir.TensorOf(filters, 1).Data}, filters)
	p.Outputs = append(p.Outputs, p.Append(ir.Origin{}, ir.Conv{Stride: [2]int{1, 1}, Dilation: [2]int{1, 1}, Groups: 1}, images, x, weight))
	return p
}

// Name is "npu:" and the target.
func (d *Device) Name() string { return d.name }

// Compile accepts or declines, by the target's table.
func (d *Device) Compile(r device.Request) (device.Kernel, error) {
	if err := converter.Accepts(d.table, r.Op, r.Primitive, r.Operands, r.Result); err != nil {
		return nil, device.Decline("%v", err)
	}
	if (&ir.Value{Primitive: r.Primitive, Type: r.Result}).CanFail() {
		return nil, device.Decline("a bad operand of %s must fail the run, which no NPU promises", r.Primitive.Name())
	}
	return r, nil
}

// Fuse compiles a partition. It declines one that the provider refuses, though the table does not.
func (d *Device) Fuse(partition *ir.Program, _ device.Precision) (device.Kernel, error) {
	k, err := d.compile(partition)
	if err != nil {
		return nil, device.Decline("%s does not compile the partition: %v", d.name, err)
	}
	return k, nil
}

func (d *Device) compile(program *ir.Program) (*kernel, error) {
	p, err := converter.Program(d.table, program)
	if err != nil {
		return nil, err
	}
	k := new(kernel)
	for i, input := range p.Inputs {
		k.inputs = append(k.inputs, port{input.Name, input.Type, p.Slots[i]})
	}
	for i, output := range p.Outputs {
		k.outputs = append(k.outputs, port{output.Name, output.Type, i})
	}
	k.session, err = d.runtime.NewSession(p.File, d.provider)
	return k, err
}

// NewStream implements [device.Device].
func (*Device) NewStream() (device.Stream, error) { return new(stream), nil }
