package ir

import "fmt"

// Layout is the order of the axes of a batch of images.
type Layout uint8

// The layouts: N is the batch, C the channels, H the height and W the width.
const (
	NCHW Layout = iota
	NHWC
)

func (l Layout) String() string {
	switch l {
	case NCHW:
		return "NCHW"
	case NHWC:
		return "NHWC"
	}
	return fmt.Sprintf("Layout(%d)", uint8(l))
}

// Images is the shape of a batch of images, whatever its layout.
type Images struct{ N, C, H, W int }

// Size is the height and the width.
func (im Images) Size() [2]int { return [2]int{im.H, im.W} }

// Images names the axes of a shape of rank 4.
func (l Layout) Images(s Shape) Images {
	if l == NHWC {
		return Images{N: s[0], H: s[1], W: s[2], C: s[3]}
	}
	return Images{N: s[0], C: s[1], H: s[2], W: s[3]}
}

// Shape is the inverse of [Layout.Images].
func (l Layout) Shape(im Images) Shape {
	if l == NHWC {
		return Shape{im.N, im.H, im.W, im.C}
	}
	return Shape{im.N, im.C, im.H, im.W}
}

// Resized returns the shape s with another height and width.
func (l Layout) Resized(s Shape, size [2]int) Shape {
	im := l.Images(s)
	im.H, im.W = size[0], size[1]
	return l.Shape(im)
}

// The transpositions between the two layouts.
var (
	ToNHWC = Transpose{Order: []int{0, 2, 3, 1}}
	ToNCHW = Transpose{Order: []int{0, 3, 1, 2}}
)

// movable is a primitive that can work on channels-last copies of its tensors.
type movable interface {
	// channelsLast returns the primitive that does so, or nil if it already does.
	channelsLast() Primitive
}

// InChannelsLast returns the primitive that does p's work on channels-last copies of its tensors, or nil if
// p has no such form or is in it already. All tensors of rank 4 move, except one for which [IsFilter] holds.
func InChannelsLast(p Primitive) Primitive {
	if m, ok := p.(movable); ok {
		return m.channelsLast()
	}
	return nil
}

// Result stands for a primitive's result where an operand's position is expected.
const Result = -1

// movedAxis gives the place in NHWC of an axis of NCHW.
func movedAxis(axis int) int { return ToNCHW.Order[axis] }

// ifNCHW returns the moved primitive, or nil if there is nothing to move.
func ifNCHW(layout Layout, moved Primitive) Primitive {
	if layout == NHWC {
		return nil
	}
	return moved
}
