package conv

import (
	"github.com/eddy/eddy/device/cpu/internal/simd"
	"github.com/eddy/eddy/device/cpu/internal/team"
	"github.com/eddy/eddy/ir"
)

// epilogue adds the bias and applies the activation as results leave the cache.
type epilogue[T simd.Float] struct {
	bias       []T
	activation *ir.Gate
}

func (e epilogue[T]) isEmpty() bool { return e.bias == nil && e.activation == nil }

func (e epilogue[T]) from(channel int) epilogue[T] {
	if e.bias != nil {
		e.bias = e.bias[channel:]
	}
	return e
}

// apply finishes pixels that are in their place already.
func (e epilogue[T]) apply(to simd.Matrix[T], pixels, channels int) {
	if !e.isEmpty() {
		e.store(to, to, pixels, channels)
	}
}

func (e epilogue[T]) store(dst, src simd.Matrix[T], pixels, channels int) {
	switch bias := simd.Rows(e.bias, 0); {
	case e.isEmpty():
		simd.Copy(dst, src, pixels, channels)
	case e.activation == nil:
		simd.Map(simd.Add, dst, src, bias, pixels, channels, 0)
	case e.bias == nil:
		simd.Map(simd.Gate, dst, src, src, pixels, channels, T(e.activation.Slope))
	default:
		simd.Map(simd.AddGate, dst, src, bias, pixels, channels, T(e.activation.Slope))
	}
}

// announce gives done the pixels of dst that some rows cover, joining neighbouring runs into one block.
func (d *driver[T]) announce(s *team.Scratch, done team.BlockFunc, rows, channels span) {
	var pending team.Block
	add := func(n, y, x, step, count int) {
		_, count = inside(x, step, count, d.dst.W)
		offset, stride := ((n*d.dst.H+y)*d.dst.W+x)*d.dst.C+channels.lo, step*d.dst.C
		if stride == pending.Stride && offset == pending.Offset+pending.Rows*stride {
			pending.Rows += count
			return
		}
		done.Call(s, pending)
		pending = team.Block{Offset: offset, Stride: stride, Rows: count, Cols: channels.count}
	}
	down, across := d.axes[0].dstStep, d.axes[1].dstStep
	d.EachPositions(rows, func(n, y, x, spacing, count int) {
		for line := y * down; line < min((y+1)*down, d.dst.H); line++ {
			if spacing == 1 { // The phases of neighbouring positions fill the line without gaps.
				add(n, line, x*across, 1, count*across)
				continue
			}
			for phase := range across {
				add(n, line, x*across+phase, spacing*across, count)
			}
		}
	})
	done.Call(s, pending)
}
