package passes

import (
	"cmp"
	"slices"

	"github.com/eddy/eddy/ir"
)

// Limits on one fused loop.
const (
	maxLoopSteps    = 64 // primitives
	maxLoopOperands = 20
	maxLoopDelay    = 8 // other kernels by which a primitive may be put off, which keeps its operands alive
	// A value of up to this many elements costs little to pass through memory.
	smallElements = 4096
)

// fuseLoops joins element-wise primitives and reductions into loops. It gathers them in clusters as it meets them.
// A cluster is open until something outside it uses one of its values, and it runs where its last member stood.
// So a cluster needs only what was complete before that member, and no cycle can arise.
func (t target) fuseLoops(p *ir.Program) *ir.Program {
	f := &fuser{
		target:     t,
		clusterOf:  make(map[*ir.Value]*cluster, len(p.Values)),
		lastReader: make(map[*ir.Value]*ir.Value, len(p.Values)),
		position:   make(map[*ir.Value]int, len(p.Values)),
	}
	for i, v := range p.Values {
		f.position[v] = i
		switch {
		case is[ir.Reshape](v): // It belongs to whatever uses it.
		case ir.CanJoinLoop(v) && !v.CanFail() && !t.Fuses(v):
			f.join(v)
		default:
			f.closeOperands(v)
			if v.IsComputed() {
				f.otherKernels++
			}
		}
	}
	return f.emit(p)
}

// cluster is values that are to be one loop.
type cluster struct {
	members  []*ir.Value // in the program's order
	operands []*ir.Value
	start    int // how many other kernels came before its first member
	size     int // of its largest index space
	closed   bool
}

func (c *cluster) last() *ir.Value { return c.members[len(c.members)-1] }

type fuser struct {
	target
	clusterOf    map[*ir.Value]*cluster
	lastReader   map[*ir.Value]*ir.Value // the member of a cluster that last read a value
	position     map[*ir.Value]int
	otherKernels int
}

// unreshaped returns the value of which v is a reshape, or else v.
func unreshaped(v *ir.Value) *ir.Value {
	for is[ir.Reshape](v) {
		v = v.Operands[0]
	}
	return v
}

// closeOperands closes the clusters that v reads from, other than its own.
func (f *fuser) closeOperands(v *ir.Value) {
	for _, operand := range v.Operands {
		if c := f.clusterOf[unreshaped(operand)]; c != nil && c != f.clusterOf[v] {
			c.closed = true
		}
	}
}

// join starts a cluster with v. It adds those that compute v's operands, and then those that read the same large operands.
func (f *fuser) join(v *ir.Value) {
	size := v.Type.Shape.Size()
	for _, operand := range v.Operands {
		size = max(size, operand.Type.Shape.Size())
		// A loop would pass a large value that changes its shape through memory, and so gain nothing.
		if c := f.clusterOf[unreshaped(operand)]; c != nil && operand.Type.Shape.Size() >= max(c.size, smallElements) && changesShape(operand) {
			c.closed = true
		}
	}
	f.clusterOf[v] = &cluster{members: []*ir.Value{v}, operands: v.Operands, start: f.otherKernels, size: size}
	for _, operand := range v.Operands {
		f.merge(f.clusterOf[v], f.clusterOf[unreshaped(operand)])
	}
	f.closeOperands(v)
	for _, operand := range v.Operands {
		if operand.Type.Shape.Size() == size && size > 1 {
			f.merge(f.clusterOf[v], f.clusterOf[f.lastReader[operand]])
			f.lastReader[operand] = v
		}
	}
}

// changesShape reports whether v is a reshape that does more than add or drop leading axes of length 1.
func changesShape(v *ir.Value) bool {
	from, to := unreshaped(v).Type.Shape, v.Type.Shape
	rank := max(len(from), len(to))
	return !slices.Equal(from.Raised(rank), to.Raised(rank))
}

// merge makes one cluster of two, if they can be one loop. The other one may be nil.
func (f *fuser) merge(own, other *cluster) {
	if other == nil || other == own || other.closed || f.otherKernels-other.start > maxLoopDelay {
		return
	}
	a, b := own.last(), other.last()
	if a.Type.DType != b.Type.DType || a.Origin.Device != b.Origin.Device || len(own.members)+len(other.members) > maxLoopSteps {
		return
	}
	large, small := other, own
	if len(small.members) > len(large.members) {
		large, small = small, large
	}
	operands := slices.Clone(large.operands)
	operands = slices.DeleteFunc(operands, func(operand *ir.Value) bool { return slices.Contains(small.members, unreshaped(operand)) })
	for _, operand := range small.operands {
		if f.clusterOf[unreshaped(operand)] != large && !slices.Contains(operands, operand) {
			operands = append(operands, operand)
		}
	}
	if len(operands) > maxLoopOperands {
		return
	}
	for _, member := range small.members {
		f.clusterOf[member] = large
	}
	isInOrder := f.position[large.last()] < f.position[small.members[0]]
	large.members = append(large.members, small.members...)
	if !isInOrder {
		slices.SortFunc(large.members, func(a, b *ir.Value) int { return cmp.Compare(f.position[a], f.position[b]) })
	}
	large.operands = operands
	large.start = min(large.start, small.start)
	large.size = max(large.size, small.size)
}

// emit builds the program in which each cluster of several values is a loop.
func (f *fuser) emit(p *ir.Program) *ir.Program {
	e := &loopEmitter{fuser: f, next: new(ir.Program), emitted: map[*ir.Value]*ir.Value{}, escapes: map[*ir.Value]bool{}}
	for _, v := range p.Values {
		for _, operand := range v.Operands {
			if source := unreshaped(operand); !is[ir.Reshape](v) && f.clusterOf[source] != f.clusterOf[v] {
				e.escapes[source] = true
			}
		}
	}
	for _, v := range p.Outputs {
		e.escapes[unreshaped(v)] = true
	}
	for _, v := range p.Values {
		switch c := f.clusterOf[v]; {
		case is[ir.Reshape](v):
		case c == nil || len(c.members) == 1:
			e.emitted[v] = e.next.Keep(v, e.findAll(v.Operands))
		case v == c.last():
			e.emitLoop(c)
		}
	}
	e.next.Outputs = e.findAll(p.Outputs)
	return e.next
}

type loopEmitter struct {
	*fuser
	next    *ir.Program
	emitted map[*ir.Value]*ir.Value
	escapes map[*ir.Value]bool // it is used outside its cluster
}

// findAll returns what stands for the values in the new program. It adds a reshape when that is first needed.
func (e *loopEmitter) findAll(values []*ir.Value) []*ir.Value {
	found := make([]*ir.Value, len(values))
	for i, v := range values {
		if e.emitted[v] == nil {
			e.emitted[v] = e.next.Keep(v, e.findAll(v.Operands))
		}
		found[i] = e.emitted[v]
	}
	return found
}

func (e *loopEmitter) emitLoop(c *cluster) {
	body, inside := new(ir.Program), map[*ir.Value]*ir.Value{}
	var operands, results []*ir.Value
	for _, v := range c.members {
		args := make([]*ir.Value, len(v.Operands))
		for i, operand := range v.Operands {
			switch source := unreshaped(operand); {
			case inside[operand] != nil:
			case e.clusterOf[source] == c:
				inside[operand] = body.Keep(operand, []*ir.Value{inside[source]})
			default:
				inside[operand] = body.Append(operand.Origin, ir.Input{Slot: len(operands)}, operand.Type)
				operands = append(operands, operand)
			}
			args[i] = inside[operand]
		}
		inside[v] = body.Keep(v, args)
		if e.escapes[v] {
			results = append(results, v)
			body.Outputs = append(body.Outputs, inside[v])
		}
	}
	loop := &ir.Value{Primitive: ir.Loop{Body: body}, Operands: e.findAll(operands), Type: results[0].Type, Origin: results[0].Origin}
	for i, result := range e.appendOrExpand(e.next, loop) {
		e.emitted[results[i]] = result
	}
}
