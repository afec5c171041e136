// Command flownet trains optical-flow networks, scores them, and runs them on frames.
package main

import (
	"context"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/eddy/eddy/examples/flownet/models"
)

type commands struct {
	Predict predictCommand `cmd:"" help:"Write the flow between two frames, or along a folder of them."`
	Eval    evalCommand    `cmd:"" help:"Score weights on a data set."`
	Train   trainCommand   `cmd:"" help:"Train a model on generated pairs or on a data set."`
	Report  reportCommand  `cmd:"" help:"Write the HTML report of a run, finished or not."`
	Export  exportCommand  `cmd:"" help:"Write a model as ONNX."`
	Devices devicesCommand `cmd:"" help:"List the devices that were found, and why others were not."`
}

// console is where results and progress go.
type console struct{ out, progress io.Writer }

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second signal then ends the process at once.
	parsed := kong.Parse(new(commands), bindings(ctx, console{os.Stdout, os.Stderr})...)
	parsed.FatalIfErrorf(parsed.Run())
}

func bindings(ctx context.Context, to console) []kong.Option {
	var names []string
	for _, m := range models.All {
		names = append(names, m.Name)
	}
	return []kong.Option{
		kong.Name("flownet"), kong.Description("Optical flow with eddy."), kong.Vars{"models": strings.Join(names, ", ")},
		kong.BindTo(ctx, (*context.Context)(nil)), kong.Bind(to),
	}
}
