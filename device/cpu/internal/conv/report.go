package conv

import "github.com/eddy/eddy/device/cpu/internal/team"

// report gives done the pixels of dst that some rows cover, joining neighbouring runs into one block.
func (d *driver[T]) report(s *team.Scratch, done team.BlockFunc, rows, channels span) {
	var pending team.Block
	d.eachPixels(rows, func(first, step, count int) {
		offset, stride := first*d.dst.C+channels.lo, step*d.dst.C
		if stride == pending.Stride && offset == pending.Offset+pending.Rows*stride {
			pending.Rows += count
			return
		}
		done.Call(s, pending)
		pending = team.Block{Offset: offset, Stride: stride, Rows: count, Cols: channels.count}
	})
	done.Call(s, pending)
}

// reportAll gives done a finished result of that many elements.
func reportAll(t *team.Team, done team.BlockFunc, length int) {
	if done != nil {
		t.Range(length, 1, func(s *team.Scratch, lo, hi int) {
			done.Call(s, team.Block{Offset: lo, Stride: hi - lo, Rows: 1, Cols: hi - lo})
		})
	}
}

// reportLines gives done some whole lines of dst, counted through all the images.
func (p *problem) reportLines(s *team.Scratch, done team.BlockFunc, lo, hi int) {
	done.Call(s, team.Block{Offset: lo * p.dst.W * p.dst.C, Stride: p.dst.C, Rows: (hi - lo) * p.dst.W, Cols: p.groups * p.n})
}
