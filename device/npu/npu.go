// Package npu runs partitions of a graph on neural processors. Each is converted to ONNX and compiled once,
// by OpenVINO or by a vendor's execution provider in ONNX Runtime. docs/npu.md lists the targets.
//
// Importing it registers the devices "npu:TARGET". Nothing is loaded until one is opened.
package npu

import (
	"fmt"
	"slices"
	"strings"

	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/internal/onnx/converter"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/onnx/convert"
)

// Options says how to reach a target. The zero value is what annotations get.
type Options struct {
	// Library is the path of ONNX Runtime, or for "openvino" that of OpenVINO's C library.
	// The default is $EDDY_ONNXRUNTIME or $EDDY_OPENVINO, or else the system's.
	Library string
	// Plugin is the path of the provider's library, if that is not built into ONNX Runtime.
	Plugin string
	// Provider is the provider's own options, or OpenVINO's properties. They override the target's defaults.
	Provider map[string]string
}

// Device is one target. It is a [device.Fuser] that works in the host's memory.
type Device struct {
	name     string
	target   target
	table    convert.Table
	compiler *compiler
}

// Open returns a device for a target such as "openvino", to be given to exec.WithDevices. "openvino/cpu" is OpenVINO's
// CPU plug-in. The target "reference" is ONNX Runtime's CPU provider, and "reference/ascend" is that under Ascend's table.
func Open(name string, o Options) (*Device, error) {
	base, variant, hasVariant := strings.Cut(name, "/")
	i := slices.IndexFunc(targets, func(t target) bool { return t.name == base })
	if i < 0 || hasVariant && base != reference && name != openVINOOnCPU {
		return nil, fmt.Errorf("the NPUs are %v, %s, and %s/TARGET under another's table", targetNames(), openVINOOnCPU, reference)
	}
	t, tableName := targets[i], base
	if base == reference && hasVariant {
		tableName = variant
	}
	table, err := convert.Named(tableName)
	if err != nil {
		return nil, err
	}
	d := &Device{name: "npu:" + name, table: table, target: t}
	if base == openVINO {
		d.compiler, err = openVINOCompiler(name == openVINOOnCPU, o)
	} else {
		d.compiler, err = providerCompiler(t, o)
	}
	if err != nil {
		return nil, err
	}
	if err := d.probe(); err != nil {
		return nil, fmt.Errorf("%s does not start, for which it needs %s: %w", d.compiler.description, t.install, err)
	}
	return d, nil
}

// Precision names the format that the hardware computes in, such as "float16", whatever a machine asks for.
// OpenVINO is asked. For the others it is what the vendor documents, under the default options.
func (d *Device) Precision() string { return d.compiler.precision }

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
	if d.target.name == openVINO {
		if reason := inexactInOpenVINO(r); reason != "" {
			return nil, device.Decline("%s", reason)
		}
	}
	return r, nil
}

// Fuse compiles a partition. It declines one that the compiler refuses, though the table does not.
func (d *Device) Fuse(partition *ir.Program, _ device.Precision) (device.Kernel, error) {
	k, err := d.compile(partition)
	if err == nil && d.target.lazy {
		_, err = k.runOnOnes()
	}
	if err != nil {
		return nil, device.Decline("its compiler refuses it: %v", err)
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
	k.session, err = d.compiler.newSession(p.File)
	return k, err
}

// NewStream implements [device.Device].
func (*Device) NewStream() (device.Stream, error) { return new(stream), nil }
