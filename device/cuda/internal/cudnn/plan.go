package cudnn

import (
	"cmp"
	"errors"
	"slices"
	"sync"

	"github.com/eddy/eddy/ir"
)

// Convolution is all that a plan depends on. Its tensors are channels-last.
type Convolution struct {
	Find                      ir.ConvRole
	Input, Weight, Output     ir.Images
	Stride, Padding, Dilation [2]int
	Double                    bool
	TF32                      bool // wants tensor cores, which are otherwise ruled out
}

// Plan is an engine, set up for a convolution. It is never freed, since a recorded graph may run its kernels at any time.
type Plan struct {
	Workspace int
	library   *Library
	plan      descriptor
	running   sync.Mutex // cuDNN does not promise that two threads can execute one plan
}

const (
	mostEngines   = 48
	mostWorkspace = 1 << 30
	alignment     = 16
)

// roles names each operation and its attributes.
var roles = [...]struct {
	kind, alpha, beta, convolution int32
	tensors                        [3]int32
}{
	ir.ConvOutput: {aForward, forwardAlpha, forwardBeta, forwardConvolution, [3]int32{forwardInput, forwardWeight, forwardOutput}},
	ir.ConvInput:  {aBackwardData, dataAlpha, dataBeta, dataConvolution, [3]int32{dataInput, dataWeight, dataOutput}},
	ir.ConvWeight: {aBackwardFilter, filterAlpha, filterBeta, filterConvolution, [3]int32{filterInput, filterWeight, filterOutput}},
}

var tensorIDs = []int{'x', 'w', 'y'}

func (d *descriptors) operation(c Convolution) descriptor {
	role, dataType := roles[c.Find], int32(dataFloat)
	attributes := []attribute{with[float32](role.alpha, ofFloat, 1), with[float32](role.beta, ofFloat, 0)}
	if c.Double {
		dataType, attributes = dataDouble, []attribute{with[float64](role.alpha, ofDouble, 1), with[float64](role.beta, ofDouble, 0)}
	}
	for i, t := range []ir.Images{c.Input, c.Weight, c.Output} {
		attributes = append(attributes, with(role.tensors[i], ofDescriptor, d.describe(aTensor,
			with(tensorType, ofDataType, dataType), with(tensorID, ofInt64, tensorIDs[i]), with(tensorAlignment, ofInt64, alignment),
			with(tensorShape, ofInt64, t.N, t.C, t.H, t.W), with(tensorStrides, ofInt64, t.H*t.W*t.C, 1, t.W*t.C, t.C),
		)))
	}
	return d.describe(role.kind, append(attributes, with(role.convolution, ofDescriptor, d.describe(aConvolution,
		with(convolutionType, ofDataType, dataType), with[int32](convolutionMode, ofConvolutionMode, crossCorrelation), with(convolutionAxes, ofInt64, 2),
		with(convolutionPadBefore, ofInt64, c.Padding[:]...), with(convolutionPadAfter, ofInt64, c.Padding[:]...),
		with(convolutionDilations, ofInt64, c.Dilation[:]...), with(convolutionStrides, ofInt64, c.Stride[:]...),
	)))...)
}

// ErrNoEngine is the error of a convolution for which no engine meets the conditions of [Library.Plan].
var ErrNoEngine = errors.New("cuDNN has no suitable engine")

// Plan takes the first engine in cuDNN's own ranking that is deterministic and has the precision that is asked for. It passes
// over Winograd's and Fourier's transforms, which spread an outlier or a NaN to outputs that do not depend on it.
func (l *Library) Plan(h Handle, c Convolution) (*Plan, error) {
	d := &descriptors{Library: l}
	graph := d.describe(aGraph, with(graphOperations, ofDescriptor, d.operation(c)), with(graphHandle, ofHandle, h))
	heuristic := d.describe(aHeuristic, with(heuristicGraph, ofDescriptor, graph), with[int32](heuristicMode, ofHeuristicMode, bestFirst))
	configs := make([]descriptor, mostEngines)
	for i := range configs {
		configs[i] = d.empty(aConfig)
	}
	for _, config := range read(d, heuristic, heuristicResults, ofDescriptor, configs...) {
		if plan := l.try(h, c, config); plan != nil {
			return plan, nil
		}
	}
	d.free()
	return nil, cmp.Or(d.err, ErrNoEngine)
}

func (l *Library) try(h Handle, c Convolution, config descriptor) *Plan {
	d := &descriptors{Library: l}
	engine := d.empty(anEngine)
	read(d, config, configEngine, ofDescriptor, engine)
	notes := read(d, engine, engineNotes, ofNote, make([]int32, 32)...)
	has := func(note int32) bool { return slices.Contains(notes, note) }
	unfit := slices.ContainsFunc([]int32{nondeterministic, narrowsInputs, narrowsSums, fourier, winograd}, has)
	if !unfit && (c.Double || has(tensorCores) == c.TF32) {
		plan := d.describe(aPlan, with(planHandle, ofHandle, h), with(planConfig, ofDescriptor, config))
		if size := read(d, plan, planWorkspace, ofInt64, 0); len(size) == 1 && size[0] <= mostWorkspace {
			return &Plan{Workspace: size[0], library: l, plan: plan}
		}
	}
	d.free()
	return nil
}

func (d *descriptors) pack(tensors [3]uintptr, workspace uintptr) descriptor {
	return d.describe(aPack, with(packAddresses, ofPointer, tensors[:]...), with(packIDs, ofInt64, tensorIDs...), with(packWorkspace, ofPointer, workspace))
}

// Run launches the convolution on the addresses of its input, weight and output.
func (p *Plan) Run(h Handle, tensors [3]uintptr, workspace uintptr) error {
	d := &descriptors{Library: p.library}
	defer d.free()
	pack := d.pack(tensors, workspace)
	p.running.Lock()
	defer p.running.Unlock()
	d.call(func() status { return d.api.Execute(h, p.plan, pack) })
	return d.err
}
