// Command flownet trains optical-flow networks, scores them, and runs them on pairs of frames.
package main

import (
	"context"
	"io"
	"os"
	"os/signal"

	"github.com/alecthomas/kong"
)

type commands struct {
	Train   trainCommand   `cmd:"" help:"Train a model on generated pairs."`
	Eval    evalCommand    `cmd:"" help:"Score weights on a Middlebury or FlyingChairs folder."`
	Predict predictCommand `cmd:"" help:"Write the flow from one frame to another."`
}

// console is where results and progress go.
type console struct{ out, progress io.Writer }

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	parsed := kong.Parse(new(commands), bindings(ctx, console{os.Stdout, os.Stderr})...)
	parsed.FatalIfErrorf(parsed.Run())
}

func bindings(ctx context.Context, to console) []kong.Option {
	return []kong.Option{kong.Name("flownet"), kong.Description("Optical flow with eddy."), kong.BindTo(ctx, (*context.Context)(nil)), kong.Bind(to)}
}
