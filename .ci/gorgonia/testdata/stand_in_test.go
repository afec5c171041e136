package gorgonia

import (
	"fmt"
	"os"
)

// Machine is what Gorgonia's tests call on a tape machine.
type Machine interface {
	VM
	Let(*Node, interface{}) error
	Prog() interface {
		String() string
		Graph() *ExprGraph
		CPUMemReq() int64
		GPUMemReq() []int64
	}
}

// NewMachine is exec.NewVM. This package cannot import exec, which imports it, so the external test package sets it.
var NewMachine func(*ExprGraph, ...VMOpt) Machine

// StandIn takes the place of the tape machine. The empty one inside it never runs: it only lets tests of private fields compile.
type StandIn struct {
	Machine
	privateFields
}

type privateFields struct{ tapeMachine }

// NewStandIn replaces NewTapeMachine, and tells the script that the test has built a machine.
func NewStandIn(g *ExprGraph, options ...VMOpt) *StandIn {
	fmt.Fprintln(os.Stderr, "\neddy stands in")
	return &StandIn{Machine: NewMachine(g, options...)}
}
