package nodes

import (
	"math"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/op"
)

// VarianceOptions says what to reduce, as [ReduceOptions] does. The zero value gives the unbiased variance of everything.
type VarianceOptions struct {
	Axes   []int
	Keep   bool // leaves the axes, with length 1
	Biased bool // divides by the number of elements, and not by one fewer
}

// Variance is the mean squared distance of elements from their mean.
func Variance(x *Node, o VarianceOptions) (*Node, error) {
	return reduce(x, ReduceOptions{Axes: o.Axes, Keep: o.Keep}, o.variance)
}

// Std is the square root of the [Variance]. Its gradient is 0 where it is 0.
func Std(x *Node, o VarianceOptions) (*Node, error) {
	return reduce(x, ReduceOptions{Axes: o.Axes, Keep: o.Keep}, func(x *expr, axes ...int) *expr {
		return o.variance(x, axes...).Apply(op.Root{})
	})
}

func (o VarianceOptions) variance(x *expr, axes ...int) *expr {
	centred, count := x.Sub(x.Mean(axes...)), x.Count(axes...)
	if !o.Biased {
		count = count.Shift(-1).Zip(ir.Max, count.Scalar(0))
	}
	return centred.Mul(centred).Sum(axes...).Div(count)
}

// LogSumExp is the logarithm of the sum of exp(x), without overflow.
func LogSumExp(x *Node, o ReduceOptions) (*Node, error) {
	return reduce(x, o, func(x *expr, axes ...int) *expr {
		// The result does not depend on the shift, so that needs no gradient. An infinite shift would give NaN.
		largest := extreme(ir.Max)(x.Apply(op.StopGradient{}), axes...)
		isFinite := largest.Scalar(math.Inf(1)).Zip(ir.Greater, largest.Map(ir.Abs))
		shift := largest.Gate(isFinite).Apply(op.StopGradient{})
		return x.Sub(shift).Map(ir.Exp).Sum(axes...).Map(ir.Log).Add(shift)
	})
}

// CumSum is the sum of each element and all before it along an axis. Bools and uint8 are summed as int64.
func CumSum(x *Node, axis int) (*Node, error) {
	return build1(x, func(x *expr) *expr {
		if x.Type.DType.Size() == 1 {
			x = x.Cast(ir.Int64)
		}
		return x.Apply(op.CumSum{Axis: axis})
	})
}

// TopKOptions says which elements [TopK] takes.
type TopKOptions struct {
	K        int
	KNode    *Node // holds one integer, which is read at run time and takes K's place
	Smallest bool
}

// TopK gives the K largest elements along an axis in falling order, or the smallest in rising order, and their int64 places.
// NaN is larger than any number, and the earlier of two equal elements comes first.
func TopK(x *Node, axis int, o TopKOptions) (values, index *Node, err error) {
	index, err = buildOptional(func(in []*expr) *expr {
		x, k := in[0], in[1]
		if x == nil {
			return graph.Failed("top_k: x is nil")
		}
		if k == nil {
			k = fixedLengths(o.K)
		}
		return x.Apply(op.TopK{Axis: axis, Smallest: o.Smallest}, k)
	}, x, o.KNode)
	if err != nil {
		return nil, nil, err
	}
	values, err = Gather(x, index, axis)
	return values, index, err
}

// Sort puts the elements along an axis in rising order, with NaN last, and gives the int64 places that they had. It is stable.
func Sort(x *Node, axis int) (values, index *Node, err error) {
	length, err := Length(x, axis)
	if err != nil {
		return nil, nil, err
	}
	return TopK(x, axis, TopKOptions{KNode: length, Smallest: true})
}

func init() {
	graph.Register(linear[op.CumSum])
	graph.Register(constant[op.TopK])
}
