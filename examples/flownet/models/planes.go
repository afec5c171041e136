package models

import (
	"image"

	"gorgonia.org/tensor"
)

// planes is a channels-first image in host memory: a frame, or flow.
type planes struct {
	channels int
	size     image.Point
	values   []float32
}

func newPlanes(channels int, size image.Point) planes {
	return planes{channels, size, make([]float32, channels*size.X*size.Y)}
}

func (p planes) bounds() image.Rectangle { return image.Rectangle{Max: p.size} }

func (p planes) row(channel, y int) []float32 {
	return p.values[(channel*p.size.Y+y)*p.size.X:][:p.size.X]
}

func (p planes) tensor() *tensor.Dense {
	return tensor.New(tensor.WithShape(1, p.channels, p.size.Y, p.size.X), tensor.WithBacking(p.values))
}

// paste fills an area from another image, whose top left corner lies at origin.
func (p planes) paste(area image.Rectangle, from planes, origin image.Point) {
	for c := range p.channels {
		for y := area.Min.Y; y < area.Max.Y; y++ {
			copy(p.row(c, y)[area.Min.X:area.Max.X], from.row(c, y-origin.Y)[area.Min.X-origin.X:])
		}
	}
}

func (p planes) crop(area image.Rectangle) planes {
	part := newPlanes(p.channels, area.Size())
	part.paste(part.bounds(), p, area.Min.Mul(-1))
	return part
}

// warp is a crop, at origin and of the flow's size, of the image warped as [nodes.Warp] does with a border.
// That operator would need flow for the whole image, and give a result as large.
func (p planes) warp(flow planes, origin image.Point) planes {
	// neighbours returns the pixels on both sides of a position along an axis, and the second one's weight.
	neighbours := func(pixel int, motion float32, length int) (before, after int, weight float32) {
		position := float64(pixel) + float64(motion)
		if !(position > 0) { // This also catches NaN.
			position = 0
		}
		position = min(position, float64(length-1))
		before = int(position)
		return before, min(before+1, length-1), float32(position - float64(before))
	}
	warped := newPlanes(p.channels, flow.size)
	area, warpedArea := p.size.X*p.size.Y, flow.size.X*flow.size.Y
	for y := range flow.size.Y {
		u, v := flow.row(0, y), flow.row(1, y)
		for x := range u {
			left, right, across := neighbours(origin.X+x, u[x], p.size.X)
			top, bottom, down := neighbours(origin.Y+y, v[x], p.size.Y)
			for c := range p.channels {
				upper, lower := p.values[c*area+top*p.size.X:], p.values[c*area+bottom*p.size.X:]
				above := upper[left] + across*(upper[right]-upper[left])
				below := lower[left] + across*(lower[right]-lower[left])
				warped.values[c*warpedArea+y*flow.size.X+x] = above + down*(below-above)
			}
		}
	}
	return warped
}
