package gorgonia_test

import (
	"gorgonia.org/gorgonia"

	"github.com/eddy/eddy/exec"
)

func init() {
	gorgonia.NewMachine = func(g *gorgonia.ExprGraph, options ...gorgonia.VMOpt) gorgonia.Machine {
		return exec.NewVM(g, options...)
	}
}
