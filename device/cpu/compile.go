package cpu

import (
	"math"

	"github.com/eddy/eddy/device/cpu/internal/simd"
	"github.com/eddy/eddy/ir"
)

// compile returns nil if there is no kernel.
func compile(p ir.Primitive, s signature) kernel {
	if strided, ok := p.(ir.Strided); ok {
		return compileStrided(strided, s)
	}
	if p.Traits().PrefersChannelsLast {
		return inChannelsLast(p, s)
	}
	dtype := s.out.DType
	if len(s.in) > 0 {
		dtype = s.in[0].DType
	}
	switch dtype {
	case ir.Float32:
		return compileFloat[float32](p, s)
	case ir.Float64:
		return compileFloat[float64](p, s)
	case ir.Int32:
		return compileNumber[int32](p, s)
	case ir.Int64:
		return compileNumber[int64](p, s)
	}
	if _, ok := p.(ir.Resample); ok {
		return inFloat32(p, s)
	}
	return compileNumber[uint8](p, s)
}

func compileFloat[T simd.Float](p ir.Primitive, s signature) kernel {
	switch p := p.(type) {
	case ir.Reduce:
		return reduce[T](p, s)
	case ir.Softmax:
		return softmax[T](p, s)
	case ir.MatMul, ir.Conv:
		return productOf[T](p, s).kernel()
	case ir.Epilogue:
		return withEpilogue[T](p, s)
	case ir.Resample:
		return resample[T](p, s)
	case ir.MaxPool:
		return maxPool[T](p, s)
	case ir.Pick:
		return pick[T](p, s)
	case ir.Correlation:
		return correlation[T](p, s)
	case ir.WindowCorrelation:
		return windowCorrelation[T](p, s)
	case ir.GridSample:
		return gridSample[T](p, s)
	case ir.ArgMax:
		return argMax[T](p, s)
	case ir.Quantize:
		return quantize[T](p, s)
	case ir.SGD:
		return sgd[T](p)
	case ir.Adam:
		return adam[T](p)
	}
	return compileNumber[T](p, s)
}

func compileNumber[T ir.Number](p ir.Primitive, s signature) kernel {
	switch p := p.(type) {
	case ir.Unary, ir.Binary, ir.Gate, ir.Hard:
		return fusedLoop[T](ir.LoopOf(p, s.in, s.out), s)
	case ir.Loop:
		return fusedLoop[T](p, s)
	case ir.EmbedSum:
		return embedSum[T](p, s)
	case ir.Cast:
		return cast(p, s)
	case ir.Broadcast:
		return broadcast[T](s)
	case ir.Reshape, ir.After, ir.Copy:
		if s.strided != nil {
			return stridedCopy[T](s)
		}
		return func(c *call) { copyBytes(c, c.out, c.in[0]) }
	case ir.Transpose:
		return transpose[T](p, s)
	case ir.Crop:
		return crop[T](p, s)
	case ir.Embed:
		return embed[T](p, s)
	case ir.Concat:
		return concat[T](p, s)
	case ir.Gather:
		return gatherOrSelect[T](p, s)
	case ir.Put:
		return put[T](p, s)
	case ir.CumSum:
		return cumSum[T](p, s)
	case ir.TopK:
		return topK[T](p, s)
	case ir.Literal:
		return func(c *call) { copyBytes(c, c.out, p.Data) }
	case ir.Random:
		return random(p, s)
	case ir.Assign:
		return update(func(c *call) { copyBytes(c, c.in[0], c.in[1]) })
	case ir.Join:
		return func(c *call) { clear(c.out) }
	case ir.Host:
		return host(p, s)
	}
	return nil
}

// compileStrided returns nil if the primitive's kernel takes only dense tensors, or would be slow on these.
func compileStrided(p ir.Strided, s signature) kernel {
	const shortestRun = 16 // elements, for which vector kernels are worth their calls
	run := p.ShortestRun(s.in, s.out)
	if run == math.MaxInt {
		return compile(p.Of, s)
	}
	s.strided = &p
	switch of := p.Of.(type) {
	case ir.Copy, ir.Crop, ir.Transpose: // Single elements at a stride are read faster by a transposition of a dense tensor.
		if from := s.in[0].Shape; p.Operands[0].Run(from) > 1 || from.Size() == 1 {
			return compile(of, s)
		}
	case ir.MatMul, ir.Epilogue:
		return compile(of, s)
	case ir.Conv:
		if of.Layout == ir.NHWC {
			return compile(of, s)
		}
	case ir.Unary, ir.Binary, ir.Gate, ir.Hard, ir.Reduce:
		if run >= shortestRun {
			return compile(ir.LoopOf(of, s.in, s.out), s)
		}
	case ir.Loop:
		if run >= shortestRun {
			return compile(of, s)
		}
	}
	return nil
}

func host(p ir.Host, s signature) kernel {
	return func(c *call) {
		in := make([]ir.Tensor, len(s.in))
		for i, t := range s.in {
			in[i] = ir.Tensor{Type: t, Data: c.in[i]}
		}
		clear(c.out)
		if err := p.Run(ir.Tensor{Type: s.out, Data: c.out}, in); err != nil {
			panic(err)
		}
	}
}
