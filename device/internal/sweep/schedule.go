package sweep

import (
	"errors"
	"slices"

	"github.com/eddy/eddy/internal/views"
	"github.com/eddy/eddy/ir"
)

// Options says which sweeps a device would run as one phase.
type Options struct {
	// FitsRows reports whether the device should work on whole rows of an index space of that size.
	FitsRows func(rows, columns int) bool
	// FoldsDown says that such a phase can also reduce across its rows.
	FoldsDown bool
}

// Of schedules a loop whose tensors lie in the given windows. Every buffer starts at its tensor's first element.
func Of(loop ir.Loop, operands, results []ir.Window, o Options) (Schedule, error) {
	s := &scheduler{body: loop.Body, homes: map[*ir.Value]Access{}, levels: map[*ir.Value]int{}}
	for i, v := range loop.Body.Outputs {
		if isReduction(v) && !results[i].IsDense(v.Type.Shape) {
			return Schedule{}, errors.New("the result of a reduction must be dense")
		}
		s.homes[v] = Access{Buffer{Result, i}, ir.Window{Strides: results[i].Strides}}
	}
	s.findLevels(operands)
	s.groupRoots()
	s.emitAll()
	if s.storeCostlyRepeats() {
		s.emitAll()
	}
	for _, sweep := range s.sweeps {
		sweep.normalise()
	}
	s.Phases = phasesOf(s.sweeps, o)
	return s.Schedule, s.err
}

// scheduler divides a loop's body into sweeps.
type scheduler struct {
	Schedule
	body *ir.Program
	// homes has the values that lie in memory: inputs, literals, outputs, and what one sweep leaves to another.
	homes map[*ir.Value]Access
	// levels counts the sweeps that must have finished, one after another, before a value can be computed.
	levels map[*ir.Value]int
	groups []*group

	sweeps   []*Sweep
	written  map[*ir.Value]bool
	computed map[*ir.Value]int // in how many sweeps
	err      error
}

// group is the values in memory that one sweep is to compute.
type group struct {
	level  int
	shape  ir.Shape
	folded ir.Shape // the shape of its reductions' results, raised to the sweep's rank; nil if it has none
	roots  []*ir.Value
}

func isReduction(v *ir.Value) bool {
	_, is := v.Primitive.(ir.Reduce)
	return is
}

// indexSpace is the shape of the sweep that computes v, without leading axes of length 1.
func indexSpace(v *ir.Value) ir.Shape {
	if isReduction(v) {
		v = v.Operands[0]
	}
	return trimmed(v.Type.Shape)
}

func trimmed(s ir.Shape) ir.Shape {
	for len(s) > 0 && s[0] == 1 {
		s = s[1:]
	}
	return s
}

// source looks through the reshapes of an operand. It also reports whether a sweep of
// that shape can compute the source in passing; otherwise it has to read it from memory.
func source(operand *ir.Value, shape ir.Shape) (_ *ir.Value, inline bool) {
	v := operand.Storage()
	return v, v.IsComputed() && !isReduction(v) && slices.Equal(indexSpace(v), shape) && slices.Equal(trimmed(operand.Type.Shape), shape)
}

// findLevels also gives a home to each value that has to be read from memory.
func (s *scheduler) findLevels(operands []ir.Window) {
	for _, v := range s.body.Values {
		switch p := v.Primitive.(type) {
		case ir.Input:
			s.homes[v] = Access{Buffer{Operand, p.Slot}, ir.Window{Strides: operands[p.Slot].Strides}}
		case ir.Literal:
			s.homes[v] = Access{Buffer{Constant, len(s.Constants)}, ir.Dense(v.Type.Shape)}
			s.Constants = append(s.Constants, p.Data)
		case ir.Reshape:
		default:
			for _, operand := range v.Operands {
				from, inline := source(operand, indexSpace(v))
				if inline {
					s.levels[v] = max(s.levels[v], s.levels[from])
				} else if from.IsComputed() {
					s.levels[v] = max(s.levels[v], s.levels[from]+1)
					s.store(from)
				}
			}
		}
	}
}

// store gives v a temporary, unless it has a home.
func (s *scheduler) store(v *ir.Value) {
	if _, hasHome := s.homes[v]; !hasHome {
		s.homes[v] = Access{Buffer{Temporary, len(s.Temporaries)}, ir.Dense(v.Type.Shape)}
		s.Temporaries = append(s.Temporaries, v.Type.Shape.Size())
	}
}

// groupRoots puts each computed value that has a home into a sweep of its level and shape.
func (s *scheduler) groupRoots() {
	for _, v := range s.body.Values {
		if _, hasHome := s.homes[v]; !hasHome || !v.IsComputed() {
			continue
		}
		g := &group{level: s.levels[v], shape: indexSpace(v)}
		if isReduction(v) {
			g.folded = trimmed(v.Type.Shape).Raised(len(g.shape))
		}
		i := slices.IndexFunc(s.groups, func(other *group) bool {
			foldsAlike := g.folded == nil || other.folded == nil || slices.Equal(g.folded, other.folded)
			return other.level == g.level && slices.Equal(other.shape, g.shape) && foldsAlike
		})
		if i < 0 {
			i = len(s.groups)
			s.groups = append(s.groups, g)
		}
		s.groups[i].roots = append(s.groups[i].roots, v)
		if g.folded != nil {
			s.groups[i].folded = g.folded
		}
	}
	slices.SortStableFunc(s.groups, func(a, b *group) int { return a.level - b.level })
}

// storeCostlyRepeats gives a home to each value that several sweeps compute at more cost than a store and a load. It reports whether there was one.
func (s *scheduler) storeCostlyRepeats() bool {
	const mostRepeated = 4 // simple instructions
	costs, before := map[*ir.Value]int{}, len(s.Temporaries)
	for _, v := range s.body.Values {
		if _, hasHome := s.homes[v]; hasHome {
			continue
		}
		cost := costOf(v.Primitive)
		for _, operand := range slices.Compact(slices.Clone(v.Operands)) {
			cost += costs[operand]
		}
		if cost > mostRepeated && s.computed[v] > 1 {
			s.store(v)
		} else {
			costs[v] = cost
		}
	}
	return len(s.Temporaries) > before
}

// costOf is roughly how many additions a primitive takes as long as.
func costOf(p ir.Primitive) int {
	switch p {
	case ir.Reshape{}:
		return 0
	case ir.Div, ir.DivOrZero, ir.Sqrt:
		return 3
	case ir.Pow, ir.Exp, ir.Log, ir.Expm1, ir.Log1p, ir.Sin, ir.Cos, ir.Tanh, ir.Sigmoid, ir.Erf:
		return 10
	}
	return 1
}

func (s *scheduler) emitAll() {
	s.sweeps, s.written, s.computed = nil, map[*ir.Value]bool{}, map[*ir.Value]int{}
	for _, g := range s.groups {
		e := emitter{scheduler: s, Sweep: &Sweep{Shape: g.shape}, known: map[*ir.Value]int{}}
		for _, root := range g.roots {
			if !s.written[root] {
				e.compute(root)
			}
		}
		if len(e.Instructions) > 0 {
			s.sweeps = append(s.sweeps, e.finish())
		}
	}
}

// emitter lists the instructions of one sweep. Until it has finished, it numbers load i as ^i, and instruction i as i.
type emitter struct {
	*scheduler
	*Sweep
	known map[*ir.Value]int
}

func (e *emitter) compute(v *ir.Value) int {
	in := Instruction{Primitive: v.Primitive}
	in.Args[0] = e.argument(v.Operands[0])
	in.Args[1] = e.argument(v.Operands[len(v.Operands)-1])
	if v.Primitive == (ir.Broadcast{}) || isReduction(v) && v.Type.Shape.Size() == e.Shape.Size() {
		in.Primitive = ir.Copy{}
	}
	if _, hasHome := e.homes[v]; hasHome {
		in.Store = e.access(v)
		e.written[v] = true
	}
	e.computed[v]++
	e.Instructions = append(e.Instructions, in)
	if !isReduction(v) {
		e.known[v] = len(e.Instructions) - 1
	}
	return len(e.Instructions) - 1
}

// argument finds an operand among the sweep's values, or else computes or loads it.
func (e *emitter) argument(operand *ir.Value) int {
	from, inline := source(operand, e.Shape)
	if inline {
		operand = from
	}
	if value, ok := e.known[operand]; ok {
		return value
	}
	if inline && !e.written[from] {
		return e.compute(from)
	}
	e.known[operand] = ^len(e.Loads)
	e.Loads = append(e.Loads, e.access(operand))
	return e.known[operand]
}

// access finds a value that has a home, or a reshape of one, for each index of the sweep.
func (e *emitter) access(v *ir.Value) *Access {
	a, shape := e.homes[v.Storage()], trimmed(v.Type.Shape)
	window, ok := views.Reshaped(a.Window, v.Storage().Type.Shape, shape)
	if !ok {
		e.err = errors.New("a strided tensor cannot be reshaped")
		window = ir.Dense(shape)
	}
	a.Window = views.Broadcast(window, shape, len(e.Shape))
	return &a
}

// finish numbers the instructions after the loads.
func (e *emitter) finish() *Sweep {
	for i := range e.Instructions {
		for j, arg := range e.Instructions[i].Args {
			if arg < 0 {
				e.Instructions[i].Args[j] = ^arg
			} else {
				e.Instructions[i].Args[j] = len(e.Loads) + arg
			}
		}
	}
	return e.Sweep
}
