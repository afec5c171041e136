package unexported

import (
	"errors"
	"fmt"
	"log"
	"reflect"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// TapeOptions is what the options of gorgonia.NewTapeMachine ask for.
type TapeOptions struct {
	BindDualValues, TraceExec, EvalMode, WatchNaN, WatchInf, WatchPointers bool

	DualNodes   []*gorgonia.Node // the arguments of BindDualValues; none means all nodes
	Engine      tensor.Engine
	Precompiled *Compiled // is nil without WithPrecompiled

	Logger      *log.Logger
	ValueFormat string
	WatchAll    bool
	WatchNodes  []*gorgonia.Node
	WatchIDs    []gorgonia.NodeID
}

// Program has the methods of the tape machine's program, whose type Gorgonia does not export.
type Program interface {
	String() string
	Graph() *gorgonia.ExprGraph
	CPUMemReq() int64
	GPUMemReq() []int64
}

// Compiled is the tape machine's program for a graph, with the register of each node.
type Compiled struct {
	Program   Program
	Registers map[*gorgonia.Node]fmt.Stringer
}

// Compile is gorgonia.Compile, with results whose types can be named.
func Compile(g *gorgonia.ExprGraph) (*Compiled, error) {
	program, registers, err := gorgonia.Compile(g)
	if err != nil {
		return nil, err
	}
	return newCompiled(program, registers), nil
}

func newCompiled[R fmt.Stringer](program Program, registers map[*gorgonia.Node]R) *Compiled {
	c := &Compiled{program, make(map[*gorgonia.Node]fmt.Stringer, len(registers))}
	for n, register := range registers {
		c.Registers[n] = register
	}
	return c
}

// tapeMachine mirrors the fields that options set.
type tapeMachine struct {
	RunFlags, LogFlags      uint16
	EvalMode                bool
	BindNodesDV, WatchNodes []*gorgonia.Node
	WatchNodeIDs            []gorgonia.NodeID
	Logger                  *log.Logger
	ValueFmt                string
}

// The bits of RunFlags and LogFlags.
const (
	watchNaNFlag      = 1 << 2
	watchInfFlag      = 1 << 3
	watchPointersFlag = 1 << 4
	traceFlag         = 1 << 6
	dualFlag          = 1 << 7
	watchAllFlag      = 1 << 8
)

// ReadTapeOptions learns what options ask for. They accept only Gorgonia's own machines,
// so it applies them to a tape machine that never runs, and reads that machine's fields.
func ReadTapeOptions(options ...gorgonia.VMOpt) (o TapeOptions, err error) {
	empty := gorgonia.NewGraph()
	gorgonia.NewScalar(empty, tensor.Float32)
	probe := gorgonia.NewTapeMachine(empty)
	defer func() {
		if failure := recover(); failure != nil {
			err = fmt.Errorf("an option does not suit the tape machine: %v", failure)
		}
		err = errors.Join(err, probe.Close())
	}()
	for _, option := range options {
		option(probe)
	}
	var m tapeMachine
	err = copyFields(reflect.ValueOf(&m).Elem(), probe)
	o = TapeOptions{
		BindDualValues: m.RunFlags&dualFlag != 0, TraceExec: m.RunFlags&traceFlag != 0, EvalMode: m.EvalMode,
		WatchNaN: m.RunFlags&watchNaNFlag != 0, WatchInf: m.RunFlags&watchInfFlag != 0, WatchPointers: m.LogFlags&watchPointersFlag != 0,
		DualNodes: m.BindNodesDV, Engine: probe.Engine,
		Logger: m.Logger, ValueFormat: m.ValueFmt, WatchAll: m.LogFlags&watchAllFlag != 0, WatchNodes: m.WatchNodes, WatchIDs: m.WatchNodeIDs,
	}
	if probe.Prog().Graph() != empty {
		o.Precompiled = newCompiled(probe.Prog(), probe.LocMap())
	}
	return o, err
}

// checkTapeMachine checks that each option sets the flag that is read for it.
func checkTapeMachine() error {
	for name, flag := range map[string]struct {
		option gorgonia.VMOpt
		isSet  func(TapeOptions) bool
	}{
		"BindDualValues":   {gorgonia.BindDualValues(), func(o TapeOptions) bool { return o.BindDualValues }},
		"TraceExec":        {gorgonia.TraceExec(), func(o TapeOptions) bool { return o.TraceExec }},
		"WithNaNWatch":     {gorgonia.WithNaNWatch(), func(o TapeOptions) bool { return o.WatchNaN }},
		"WithInfWatch":     {gorgonia.WithInfWatch(), func(o TapeOptions) bool { return o.WatchInf }},
		"WithPointerWatch": {gorgonia.WithPointerWatch(), func(o TapeOptions) bool { return o.WatchPointers }},
		"WithWatchlist":    {gorgonia.WithWatchlist(), func(o TapeOptions) bool { return o.WatchAll }},
	} {
		o, err := ReadTapeOptions(flag.option)
		if err != nil {
			return err
		}
		if !flag.isSet(o) {
			return fmt.Errorf("%s sets another flag of the tape machine", name)
		}
	}
	return nil
}
