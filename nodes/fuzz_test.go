package nodes_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"path"
	"reflect"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/autodiff"
	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/testkit"
	"github.com/eddy/eddy/ir"
	. "github.com/eddy/eddy/nodes"
)

// The constructors that have attributes. Stored cases refer to them by position.
var (
	// Without a bias or a quantisation, these scale with their first argument.
	homogeneous = []any{
		Conv2D, ConvTranspose2D, AvgPool2D, MaxPool2D, MaxPool2DWithIndex, Interpolate, Warp, Pad, PadEdges, PadLike, CropLike, Slice, SliceStep,
		Sum, Mean, Max, Min, Norm, Reshape, ReshapeTo, Squeeze, Unsqueeze, Transpose, Gather, IndexSelect, BroadcastLike, Scale, LeakyReLU, Dropout,
	}
	constructors = append(slices.Clone(homogeneous),
		Correlation, ArgMax, Concat, Softmax, LogSoftmax, Shift, Clamp, Quantize, Normalise, LayerNorm, GroupNorm, BatchNorm,
		EndPointError, SmoothL1Error, WeightedCrossEntropy,
	)
)

var (
	someInts = append(slices.Repeat([]int{0, 1, 2, 1, 3}, 8),
		-1, -1, -2, -4, 5, 7, 16, 63, 255, 1000, 1<<12, 1<<16, 1<<18, 1<<19, 1<<20-1, 1<<20, 1<<20+1, 1<<30, 1<<31, 1<<32, 1<<62, math.MaxInt, math.MinInt, math.MinInt32)
	tameFloats = []float64{0, nan, -1, 0.1, 0.5, 0.999, 1, 1.5, 2, 100}
	wildFloats = []float64{1e5, 1 << 30, 1e-40, 1e30, 1e300, -1e300, inf, -inf}
)

// drawer turns bytes into the arguments of one call. Zeros, which follow the last byte, give defaults.
type drawer struct {
	maker
	bytes  []byte
	x      *Node // the first node among the arguments
	wild   bool  // a number was drawn that may overflow
	affine bool  // the result may not scale with x
}

func (d *drawer) below(n int) (i int) {
	if len(d.bytes) > 0 {
		i = int(d.bytes[0]) % n
		d.bytes = d.bytes[1:]
	}
	return i
}

func (d *drawer) int() int { return someInts[d.below(len(someInts))] }

func (d *drawer) float() float64 {
	i := d.below(len(tameFloats) + len(wildFloats))
	d.wild = d.wild || i >= len(tameFloats)
	return slices.Concat(tameFloats, wildFloats)[i]
}

// node gives x, and after that nodes that have a fair chance of fitting it.
func (d *drawer) node() *Node {
	side := func() int { return []int{4, 1, 2, 3, 5, 9}[d.below(6)] }
	if d.x == nil {
		d.x = d.positive([]int{1 + d.below(2), []int{2, 1, 3, 4}[d.below(4)], side(), side()}[:4-max(d.below(32)-27, 0)]...)
		return d.x
	}
	shape := ir.Shape(d.x.Shape()).Raised(4)
	integers := func(shape ...int) *Node {
		values, pair := make([]int64, ir.Shape(shape).Size()), [2]int{d.int(), d.int()}
		for i := range values {
			values[i] = int64(pair[i%2])
		}
		return d.InputOf(d.FreshName("i"), testkit.Tensor(values, shape...))
	}
	switch d.below(12) {
	case 0, 1:
		return d.positive(shape[1], []int{shape[1], 1}[d.below(2)], 1+d.below(5), 1+d.below(5))
	case 2, 3:
		return d.positive(shape...)
	case 4:
		return d.positive(shape.With(1, 1+d.below(2))...)
	case 5, 6:
		return d.Leaf(graph.State, d.FreshName("s"), graph.Fill(2), tensor.Float32, shape[1])
	case 7:
		return integers(1 + d.below(2))
	case 8:
		return integers(shape[0], shape[2], shape[3])
	case 9:
		return integers(shape...)
	case 10:
		return d.InputOf(d.FreshName("f"), testkit.Tensor([]float64{d.float(), d.float()}, 2))
	}
	return nil
}

// fill draws any argument, so that a new option is fuzzed without a word here.
func (d *drawer) fill(v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.ValueOf(d.node()))
	case reflect.Bool:
		v.SetBool(d.below(2) == 1)
	case reflect.Int:
		v.SetInt(int64(d.int()))
	case reflect.Uint8:
		v.SetUint(uint64([]int{0, 1, 2, 3, 4, 1, 5, 255}[d.below(8)]))
	case reflect.Float64:
		v.SetFloat(d.float())
	case reflect.Slice:
		length := d.below(6)
		v.Set(reflect.MakeSlice(v.Type(), length, length))
		fallthrough
	case reflect.Array:
		for _, element := range v.Seq2() {
			d.fill(element)
		}
	default:
		for field, value := range v.Fields() {
			if d.below(3) > 0 {
				d.fill(value)
				d.affine = d.affine || field.Name == "InputRange"
			}
		}
	}
}

// call draws a constructor's arguments, calls it, and returns the call in words too.
func (d *drawer) call(constructor any) (y *Node, text string, err error) {
	f := reflect.ValueOf(constructor)
	text = path.Ext(runtime.FuncForPC(f.Pointer()).Name())[1:]
	var args []reflect.Value
	for in := range f.Type().Ins() {
		arg := reflect.New(in).Elem()
		if isBias := len(args) == 2 && arg.Kind() == reflect.Pointer; !isBias || d.below(2) == 1 || text == "BatchNorm" {
			d.fill(arg)
			d.affine = d.affine || isBias
		}
		args = append(args, arg)
		if arg.Kind() == reflect.Pointer && !arg.IsNil() {
			text += fmt.Sprint(" ", arg.Interface().(*Node).Shape())
		} else {
			text += fmt.Sprintf(" %+v", arg)
		}
	}
	call := f.Call
	if f.Type().IsVariadic() {
		call = f.CallSlice
	}
	results := call(args)
	err, _ = results[len(results)-1].Interface().(error)
	return results[0].Interface().(*Node), text, err
}

// FuzzAttributes requires that an operator is refused when it is built, or else runs forward and backward, in little memory and to sound values.
func FuzzAttributes(f *testing.F) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 24 * len(constructors) {
		seed := make([]byte, 48)
		for j := range seed {
			seed[j] = byte(random.IntN(256) * random.IntN(2)) // half are defaults, so that more calls are accepted
		}
		f.Add(uint8(i%len(constructors)), seed)
	}
	f.Fuzz(func(t *testing.T, which uint8, bytes []byte) {
		d, i := &drawer{maker: maker{graph.New()}, bytes: bytes}, int(which)%len(constructors)
		d.affine = i >= len(homogeneous)
		allocated := testkit.Allocated(func() {
			y, text, err := d.call(constructors[i])
			t.Log(text)
			if err == nil {
				d.run(t, y)
			}
		})
		require.Less(t, allocated, 1<<30)
	})
}

func (d *drawer) run(t *testing.T, y *Node) {
	const small, hopeless = 1 << 16, 1 << 38 // elements; what lies between is only slow
	largest := 0
	for _, n := range d.AllNodes() {
		largest = max(largest, ir.Shape(n.Shape()).Size())
	}
	if largest > small && ir.Shape(y.Shape()).Size() < hopeless {
		return
	}
	fetch := []*Node{y}
	if y.Dtype() == tensor.Float32 && largest <= small {
		gradients, err := autodiff.VJP(fetch, fetch, d.Params())
		require.NoError(t, err)
		fetch = append(fetch, gradients...)
	}
	m, err := exec.New(d.Graph)
	require.NoError(t, err)
	defer func() { require.NoError(t, m.Close()) }()
	results, err := m.Run(t.Context(), nil, fetch...)
	switch {
	case largest > small:
		require.ErrorContains(t, err, "out of memory")
		return
	case err != nil:
		require.Regexp(t, `index -?\d+ is out of range for length`, err.Error())
		return
	case d.wild:
		return
	}
	dot := func(a, b []float64) (sum float64) {
		for i := range a {
			sum += a[i] * b[i]
		}
		return sum
	}
	for _, result := range results {
		require.False(t, slices.ContainsFunc(testkit.Values(t, result), math.IsNaN), "a result holds NaN")
	}
	if !d.affine { // Euler's theorem
		values := testkit.Values(t, results[0])
		testkit.Close(t, []float64{dot(values, values)}, []float64{dot(testkit.Values(t, d.x.Value()), testkit.Values(t, results[1]))}, 1e-3)
	}
}
