package main

import (
	"sync"

	"gorgonia.org/tensor"

	"github.com/eddy/eddy/examples/flownet/synth"
)

// batch is the tensors of one training step.
type batch struct {
	frame1, frame2, truth *tensor.Dense
	pairs, side           int
}

func newBatch(pairs, side int) batch {
	images := func(channels int) *tensor.Dense {
		return tensor.New(tensor.Of(tensor.Float32), tensor.WithShape(pairs, channels, side, side))
	}
	return batch{images(3), images(3), images(2), pairs, side}
}

// fill generates a step's pairs, side by side.
func (b batch) fill(generator *synth.Generator, step int) {
	frame1, frame2, truth := b.frame1.Float32s(), b.frame2.Float32s(), b.truth.Float32s()
	var group sync.WaitGroup
	for i := range b.pairs {
		group.Go(func() {
			first, second, field := generator.Pair(uint64(step*b.pairs+i), b.side, b.side)
			copy(frame1[i*len(first.Pix):], first.Pix)
			copy(frame2[i*len(second.Pix):], second.Pix)
			copy(truth[i*len(field.UV):], field.UV)
		})
	}
	group.Wait()
}
