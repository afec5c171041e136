package ir

// Reshape is its operand under the result's shape. It moves no data.
type Reshape struct{}

// After is its first operand, once the others have been computed. It moves no data.
type After struct{}

// Copy is its operand in memory of its own.
type Copy struct{}

// Transpose makes axis Order[i] of its operand axis i of the result.
type Transpose struct{ Order []int }

// Box places a small tensor in a large one: along each axis, element i of the
// first is element Start + i*Step of the second.
type Box struct{ Start, Step []int }

// Crop takes a box out of its operand.
type Crop struct{ Box }

// Embed puts its operand into a box of a tensor of zeros.
type Embed struct{ Box }

// Concat joins its operands along an axis.
type Concat struct{ Axis int }

func (Reshape) Name() string   { return "reshape" }
func (After) Name() string     { return "after" }
func (Copy) Name() string      { return "copy" }
func (Transpose) Name() string { return "transpose" }
func (Crop) Name() string      { return "crop" }
func (Embed) Name() string     { return "embed" }
func (Concat) Name() string    { return "concat" }

func (r Reshape) Adjoint(int) (Primitive, []int) { return r, only }
func (c Crop) Adjoint(int) (Primitive, []int)    { return Embed(c), only }
func (e Embed) Adjoint(int) (Primitive, []int)   { return Crop(e), only }

func (t Transpose) Adjoint(int) (Primitive, []int) {
	inverse := make([]int, len(t.Order))
	for to, from := range t.Order {
		inverse[from] = to
	}
	return Transpose{inverse}, only
}

func (c Crop) ChannelsLast() Primitive   { return Crop{c.moved()} }
func (e Embed) ChannelsLast() Primitive  { return Embed{e.moved()} }
func (c Concat) ChannelsLast() Primitive { return Concat{movedAxis(c.Axis)} }

func (b Box) moved() Box {
	return Box{Permute(b.Start, ToNHWC.Order), Permute(b.Step, ToNHWC.Order)}
}
