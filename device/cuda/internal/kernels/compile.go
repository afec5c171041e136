package kernels

import (
	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/device/internal/sweep"
	"github.com/eddy/eddy/ir"
)

// Compile plans a request, or declines it.
func Compile(r device.Request, t Target) (Plan, error) {
	b := &builder{Target: t, Request: r}
	switch {
	case r.Primitive.Traits().PrefersChannelsLast:
		b.decline("%s runs only channels-last", r.Primitive.Name())
	case len(r.Operands) >= int((^Ref(0)-firstOperand)>>regionShift):
		b.decline("it has %d operands", len(r.Operands))
	case len(ir.ResultTypes(r.Primitive, r.Operands, r.Result)) > maxResults:
		b.decline("it has more than %d results", maxResults)
	case !b.anyType() && (len(r.Operands) == 0 || !b.dtype().IsFloat() || !b.floats()):
		b.decline("CUDA has no %s of %v", r.Primitive.Name(), r.Operands)
	}
	return b.Plan, b.declined
}

// dtype is the type that a primitive works on.
func (b *builder) dtype() ir.DType { return b.Operands[0].DType }

func (b *builder) denseWindows() ir.Strided { return ir.AsStrided(b.Primitive, b.Operands, b.Result) }

// strided plans the primitives that the loop kernel can run, which alone takes windows.
func (b *builder) strided(p ir.Strided) {
	const shortestRun = 8 // elements, which fill a sector of memory
	l, isLoop := p.Of.(ir.Loop)
	switch {
	case p.Of == (ir.Copy{}) && b.Operands[0].Equal(b.Result):
		b.single(p.Of, p)
	case p.ShortestRun(b.Operands, b.Result) < shortestRun:
		b.decline("a tensor's elements lie too far apart")
	case isLoop:
		b.loop(l, p)
	case ir.CanJoinLoop(&ir.Value{Primitive: p.Of, Type: b.Result}):
		b.single(p.Of, p)
	default:
		b.decline("%s takes only dense tensors", p.Name())
	}
}

// anyType plans the primitives that take integers too, and reports whether this is one.
func (b *builder) anyType() bool {
	switch p := b.Primitive.(type) {
	case ir.Unary, ir.Binary, ir.Gate, ir.Hard:
		b.single(p, b.denseWindows())
	case ir.Loop:
		b.loop(p, b.denseWindows())
	case ir.Strided:
		b.strided(p)
	case ir.EmbedSum:
		b.clear(result, b.Result.Bytes())
		b.scheduled(sweep.OfEmbedSum(p, b.Operands, b.Result), b.denseWindows())
	case ir.Cast:
		b.castOperand(p)
	case ir.Random:
		count := b.Result.Shape.Size()
		launch(b, "movement", "random_float32", threads(count), Random{result, operand(0), p.Seed, p.Start, count})
	case ir.Copy:
		b.copy(result, operand(0), b.Result.Bytes())
	case ir.Assign:
		b.copy(operand(0), operand(1), b.Operands[0].Bytes())
		b.clear(result, b.Result.Bytes())
	case ir.Join:
		b.clear(result, b.Result.Bytes())
	case ir.Broadcast:
		b.move(b.Result, dense(result, b.Result.Shape), view{operand(0), broadcastStrides(b.Operands[0].Shape, len(b.Result.Shape))})
	case ir.Transpose:
		b.transpose(result, operand(0), b.Operands[0], p)
	case ir.Crop:
		b.move(b.Result, dense(result, b.Result.Shape), boxed(operand(0), b.Operands[0], p.Box))
	case ir.Embed:
		b.clear(result, b.Result.Bytes())
		b.move(b.Operands[0], boxed(result, b.Result, p.Box), dense(operand(0), b.Operands[0].Shape))
	case ir.Concat:
		b.concat(p)
	case ir.Gather:
		b.gather(p)
	case ir.CumSum:
		b.cumSum(p)
	case ir.TopK:
		b.topK(p)
	case ir.Put:
		b.put(p)
	case ir.Resample:
		b.resample(p)
	default:
		return false
	}
	return true
}

// floats does the same for those that take only floating-point numbers.
func (b *builder) floats() bool {
	switch p := b.Primitive.(type) {
	case ir.Quantize:
		b.single(p, b.denseWindows())
	case ir.Reduce:
		b.reduce(p.Fold, result, b.Result.Shape, operand(0), b.Operands[0].Shape)
	case ir.Softmax:
		b.softmax(p)
	case ir.ArgMax:
		b.alongAxis("arg_max", p.Axis, 0)
	case ir.MaxPool:
		b.maxPool(p)
	case ir.Pick:
		b.pick(p)
	case ir.GridSample:
		b.gridSample(p)
	case ir.WindowCorrelation:
		b.windowCorrelation(p)
	case ir.Correlation:
		b.correlation(p)
	case ir.Conv:
		b.conv(p)
	case ir.MatMul:
		b.matMul(p)
	case ir.SGD:
		b.update(p, Update{Beta1: p.Momentum, Decay: p.Decay, Nesterov: p.Nesterov})
	case ir.Adam:
		b.update(p, Update{Steps: operand(6), Beta1: p.Beta1, Beta2: p.Beta2, Epsilon: p.Epsilon, Decay: p.Decay, Decoupled: p.Decoupled})
	default:
		return false
	}
	return true
}
