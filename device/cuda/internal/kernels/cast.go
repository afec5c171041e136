package kernels

import "github.com/eddy/eddy/ir"

// Cast is the parameter of a conversion.
type Cast struct {
	To           Ref `c:"void"`
	From         Ref
	Fault        Ref `c:"Fault"` // null unless the elements are checked
	Count        int
	Least, Above float64 // the target's bounds
	Target       int32
}

// cast converts elements that are known to be in the target's range.
func (b *builder) cast(to Ref, target ir.DType, from Ref, t ir.Type) {
	b.launchCast(Cast{To: to, From: from}, t, target)
}

// castOperand plans an [ir.Cast].
func (b *builder) castOperand(c ir.Cast) {
	p := Cast{To: result, From: operand(0)}
	if c.Checked && !b.Result.DType.Covers(b.dtype()) {
		p.Fault = fault
	}
	b.launchCast(p, b.Operands[0], b.Result.DType)
}

func (b *builder) launchCast(p Cast, from ir.Type, target ir.DType) {
	p.Count = from.Shape.Size()
	p.Target = int32(target)
	p.Least, p.Above = target.Bounds()
	launch(b, "cast", named("cast", from.DType), threads(p.Count), p)
}
