package passes

import (
	"slices"

	"github.com/eddy/eddy/internal/views"
	"github.com/eddy/eddy/ir"
)

const (
	// maxStridedOperands bounds the kernels that are asked about windows: each operand's question would list all the others.
	maxStridedOperands = 64
	// maxViewDelay is for how many kernels a part may keep the rest of its whole alive.
	maxViewDelay = 8
)

// makeViews spares concatenations, crops and transpositions their copies. The parts of a concatenation are written
// where they belong, and a crop is read where it lies. That takes the consent of every kernel that touches the tensor.
func (t target) makeViews(p *ir.Program) *ir.Program {
	m := &viewMaker{target: t, users: map[*ir.Value][]*ir.Value{}, further: FurtherResults(p), copies: map[*ir.Value][]*ir.Value{}, isOutput: map[*ir.Value]bool{}}
	for _, v := range p.Values {
		for _, operand := range v.Operands {
			m.users[operand] = append(m.users[operand], v)
		}
	}
	for _, v := range p.Outputs {
		m.isOutput[v] = true
	}
	wasteful := wastefulViews(p)
	for _, v := range slices.Backward(p.Values) {
		if concat, ok := v.Primitive.(ir.Concat); ok && !t.Fuses(v) && !wasteful[v] {
			m.assemble(v, partWindows(v, concat))
		}
	}
	for _, v := range p.Values {
		if !t.Fuses(v) && !wasteful[v] {
			m.view(v)
		}
	}
	for _, v := range slices.Backward(p.Values) {
		if transpose, ok := v.Primitive.(ir.Transpose); ok && !t.Fuses(v) {
			m.assemble(v, []ir.Window{views.Transposed(v.Location(), transpose.Inverse())})
		}
	}
	next := &ir.Program{Outputs: p.Outputs}
	for _, v := range p.Values {
		next.Values = append(append(next.Values, m.copies[v]...), v)
	}
	return next
}

type viewMaker struct {
	target
	users    map[*ir.Value][]*ir.Value
	further  map[*ir.Value][]*ir.Value // the further results of a kernel
	copies   map[*ir.Value][]*ir.Value // that must come before an assembly
	isOutput map[*ir.Value]bool
}

// partWindows says where each operand of a concatenation lies within it.
func partWindows(v *ir.Value, concat ir.Concat) []ir.Window {
	windows, next := make([]ir.Window, len(v.Operands)), v.Location()
	for i, part := range v.Operands {
		windows[i] = next
		next.Offset += part.Type.Shape[concat.Axis] * next.Strides[concat.Axis]
	}
	return windows
}

// wastefulViews marks the crops and the concatenations that would cost memory in place: some of their
// parts are needed long after the whole, and would keep the others alive. A copy lets those go.
func wastefulViews(p *ir.Program) map[*ir.Value]bool {
	lastUse, kernels := make(map[*ir.Value]int, len(p.Values)), 0
	crops := map[*ir.Value][]*ir.Value{}
	for _, v := range p.Values {
		if v.IsComputed() {
			kernels++
		}
		for _, operand := range v.Operands {
			lastUse[operand.Storage()] = kernels
		}
		if _, isCrop := v.Primitive.(ir.Crop); isCrop && v.Operands[0].Producer() != nil {
			crops[v.Operands[0].Storage()] = append(crops[v.Operands[0].Storage()], v)
		}
	}
	wasteful := map[*ir.Value]bool{}
	for _, v := range p.Values {
		if _, isConcat := v.Primitive.(ir.Concat); isConcat && !slices.Contains(p.Outputs, v) {
			wasteful[v] = lateParts(v, v.Operands, lastUse) != nil
		}
		for _, crop := range lateParts(v, crops[v], lastUse) {
			wasteful[crop] = true
		}
	}
	return wasteful
}

// lateParts returns the parts that outlive their whole, unless they need most of its memory for most of that time.
func lateParts(whole *ir.Value, parts []*ir.Value, lastUse map[*ir.Value]int) (late []*ir.Value) {
	const manyParts = 8
	end := 0
	for _, part := range parts {
		if last := lastUse[part.Storage()]; part.Producer() != nil && last > lastUse[whole]+maxViewDelay {
			late = append(late, part)
			end = max(end, last)
		}
	}
	neededHalfway := 0
	for _, part := range late {
		if 2*lastUse[part.Storage()] > lastUse[whole]+end {
			neededHalfway += part.Type.Bytes()
		}
	}
	// Many parts that are let go one by one, as the steps of a sequence are, have all been needed at the peak.
	if share := float64(neededHalfway) / float64(whole.Type.Bytes()); share >= 7./8 || len(parts) > manyParts && share >= 1./3 {
		return nil
	}
	return late
}

// view turns a crop or a transposition into a view, if it can.
func (m *viewMaker) view(v *ir.Value) {
	var window ir.Window
	switch p := v.Primitive.(type) {
	case ir.Crop:
		window = views.Cropped(v.Operands[0].Location(), p.Box)
	case ir.Transpose:
		window = views.Transposed(v.Operands[0].Location(), p)
	default:
		return
	}
	change := windowChange{viewMaker: m, device: v.Origin.Device, isBound: v.Operands[0].Producer() == nil}
	if v.Window == nil && change.set(v, window) && change.isAccepted() {
		v.Primitive = ir.View{}
	} else {
		change.undo()
	}
}

// assemble has the operands of whole written into the given windows on it. Those that cannot be are copied there.
// It changes nothing unless at least half of the whole needs no copy.
func (m *viewMaker) assemble(whole *ir.Value, windows []ir.Window) {
	parts, inPlace := slices.Clone(whole.Operands), 0
	var changes []*windowChange
	var copies []*ir.Value
	for i, part := range parts {
		change := &windowChange{viewMaker: m, device: whole.Origin.Device, whole: whole}
		if change.setResult(part, windows[i]) && change.isAccepted() {
			changes = append(changes, change)
			inPlace += part.Type.Bytes()
			continue
		}
		change.undo()
		parts[i] = &ir.Value{Primitive: ir.Copy{}, Operands: []*ir.Value{part}, Type: part.Type, Origin: whole.Origin, Window: &windows[i]}
		copies = append(copies, parts[i])
	}
	if 2*inPlace < whole.Type.Bytes() || slices.ContainsFunc(copies, func(v *ir.Value) bool { return !m.Accepts(v) }) {
		for _, change := range changes {
			change.undo()
		}
		return
	}
	for _, copied := range copies {
		users := m.users[copied.Operands[0]]
		users[slices.Index(users, whole)] = copied
	}
	whole.Primitive, whole.Operands = ir.Assembly{}, parts
	m.copies[whole] = copies
}

// windowChange is an attempt to give a value, and its reshapes, a window.
type windowChange struct {
	*viewMaker
	device  string
	whole   *ir.Value // the assembly of which the value is to be a part, if any
	isBound bool      // the window is on an input or a literal

	changed []*ir.Value
	kernels []*ir.Value // that read or write the value
}

// setResult has the kernel that computes v write it into the window.
func (c *windowChange) setResult(v *ir.Value, window ir.Window) bool {
	source := unreshaped(v)
	producer := source.Producer()
	if source.IsView() || source.Window != nil || producer == nil || !producer.IsComputed() || producer.Origin.Device != c.device {
		return false
	}
	window, ok := views.Reshaped(window, v.Type.Shape, source.Type.Shape)
	c.kernels = append(c.kernels, producer)
	return ok && c.set(source, window)
}

// set gives v the window, and lists the kernels that read it. It reports false if some use needs v dense.
func (c *windowChange) set(v *ir.Value, window ir.Window) bool {
	v.Window = &window
	c.changed = append(c.changed, v)
	if c.isOutput[v] {
		return false
	}
	for _, user := range c.users[v] {
		switch user.Primitive.(type) {
		case ir.Extract:
		case ir.Reshape, ir.After:
			if user.Operands[0] != v {
				continue
			}
			reshaped, ok := views.Reshaped(window, v.Type.Shape, user.Type.Shape)
			if user.Type.DType != v.Type.DType || !ok || !c.set(user, reshaped) {
				return false
			}
		default:
			if user == c.whole {
				continue
			}
			// An update could change the window's memory while it reads that.
			if !user.IsComputed() || user.Origin.Device != c.device || c.isBound && isUpdate(user) || len(user.Operands) > maxStridedOperands {
				return false
			}
			c.kernels = append(c.kernels, user)
		}
	}
	return true
}

func (c *windowChange) isAccepted() bool {
	return !slices.ContainsFunc(c.kernels, func(v *ir.Value) bool { return !c.Accepts(v, c.further[v]...) })
}

func (c *windowChange) undo() {
	for _, v := range c.changed {
		v.Window = nil
	}
}
