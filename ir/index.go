package ir

// Gather takes (x, index), and reads x along an axis at the int64 places in
// index, which is broadcast to the result. With Scatter it adds x's elements
// into those places of a tensor of zeros. A place out of range fails the run.
type Gather struct {
	Axis    int
	Scatter bool
}

// ArgMax is the int32 place along an axis of the first NaN, or else of the first maximum.
type ArgMax struct{ Axis int }

// Random takes an int64 counter, and is float32 noise, uniform from 0 up to 1,
// that depends on the seed, the counter and each element's place alone.
type Random struct{ Seed uint64 }

func (Gather) Name() string { return "gather" }
func (ArgMax) Name() string { return "arg_max" }
func (Random) Name() string { return "random" }

func (g Gather) Adjoint(int) (Primitive, []int) { return Gather{g.Axis, !g.Scatter}, []int{0, 1} }

func (g Gather) ChannelsLast() Primitive { return Gather{movedAxis(g.Axis), g.Scatter} }
func (a ArgMax) ChannelsLast() Primitive { return ArgMax{movedAxis(a.Axis)} }
