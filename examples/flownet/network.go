package main

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/dist"
	"github.com/eddy/eddy/examples/flownet/models"
	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
)

// shippedWeights names the built-in weights where a file is expected.
const shippedWeights = "shipped"

// hardware is the flags that say where and how a network runs.
type hardware struct {
	Device    string           `json:"device" default:"cpu" placeholder:"NAME" help:"A name that the devices command lists (default: cpu)."`
	Precision device.Precision `json:"precision" default:"float32" placeholder:"NAME" help:"float32 (default), or tf32 or bfloat16 for faster products on devices that have them."`
	Strict    bool             `json:"strict" help:"Fail if the device lacks an op, which otherwise runs on the CPU."`

	world    *dist.World // the MPI ranks, which only training has
	progress io.Writer   // for the report of what runs where
}

// device gives each rank a GPU of its own.
func (h hardware) device() string {
	if h.world == nil {
		return h.Device
	}
	return h.world.Device(h.Device)
}

func (h hardware) options() []exec.Option {
	options := []exec.Option{exec.On(h.device()), exec.WithPrecision(h.Precision)}
	if h.Device != "cpu" {
		options = append(options, h.reportPlacements())
	}
	if h.Strict {
		options = append(options, exec.Strict())
	}
	return options
}

// open checks that the device exists. Later its error would be wrapped in the name of the weights' file.
func (h hardware) open() error {
	_, err := device.Open(h.device())
	return err
}

func (h hardware) load(weights string) (*models.Predictor, error) {
	if weights == shippedWeights {
		return models.Shipped(h.options()...)
	}
	if isONNX(weights) {
		return nil, fmt.Errorf("%s: only predict and eval take an ONNX model", weights)
	}
	return models.Load(weights, h.options()...)
}

func isONNX(path string) bool { return strings.EqualFold(filepath.Ext(path), ".onnx") }

// iterated is the flag that only RAFT has.
type iterated struct {
	Iterations *int `json:"iterations,omitempty" placeholder:"N" help:"The number of RAFT's updates (default: 12)."`
}

// configure applies the flag to a predictor that has just been made, unless that failed.
func (i iterated) configure(p *models.Predictor, err error) (*models.Predictor, error) {
	if err != nil || i.Iterations == nil {
		return p, err
	}
	if err := p.SetIterations(*i.Iterations); err != nil {
		return nil, fmt.Errorf("--iterations: %w", err)
	}
	return p, nil
}

// trained is the flags that choose a trained network.
type trained struct {
	Weights string `default:"shipped" placeholder:"FILE" help:"Weights, a checkpoint or an .onnx model (default: the built-in ones)."`
	iterated
	hardware
}

func (t trained) predictor() (*models.Predictor, error) {
	if err := t.open(); err != nil {
		return nil, err
	}
	load := t.load
	if isONNX(t.Weights) {
		load = func(path string) (*models.Predictor, error) { return models.Import(path, t.options()...) }
	}
	p, err := t.configure(load(t.Weights))
	if err != nil {
		return nil, err
	}
	// An NPU compiles frozen weights in, and is sent any others with each run.
	return p, p.Graph.Freeze(p.Graph.Leaves(graph.Parameter, graph.State)...)
}
