package ir

// NormGradient takes a [Norm]'s three operands, the gradient of its output, and its three statistics.
// Its results are the gradients of those operands. The norm must compute its own statistics.
type NormGradient struct{ Of Norm }

func (NormGradient) Name() string                          { return "norm_grad" }
func (NormGradient) Traits() Traits                        { return Traits{Kind: Computed} }
func (NormGradient) Flops(operands []Type, _ Type) float64 { return 12 * perElement(operands[0]) }
func (NormGradient) Results(operands []Type) []Type        { return operands[:3] }
func (g NormGradient) channelsLast() Primitive             { return NormGradient{g.Of.channelsLast().(Norm)} }

func (g NormGradient) Expand(into *Program, v *Value) []*Value { return expandFormula(g, into, v) }

func (g NormGradient) Check(operands []Type, result Type) error {
	return checkFirstResult(g, operands, result)
}

func (g NormGradient) CheckOperands(operands []Type) error {
	if err := g.Of.checkOperands(operands, 7); err != nil {
		return err
	}
	return require(!g.Of.Given && operands[3].Equal(operands[0]), "it needs a norm's own statistics, and a gradient of x's type")
}

// Decompose follows dx = r·(h - mean(h) - c·r²·mean(h·c)), where c is the centred x,
// r the inverse deviation, and h the output's gradient times the weight.
func (g NormGradient) Decompose(operands []Term) []Term {
	n, x, weight, bias, dy := g.Of, operands[0], operands[1], operands[2], operands[3]
	c := x
	if !n.Uncentred {
		c = x.sub(operands[4]).sub(operands[5])
	}
	r := n.inverseDeviation(operands[6])

	var sumH, sumHC, rH, dWeight, dBias Term
	if n.isUniform(weight, x) && n.isUniform(bias, x) { // The same two sums then give all three gradients.
		sum, sumC := dy.Sum(n.Axes...), dy.mul(c).Sum(n.Axes...)
		sumH, sumHC = sum.mul(weight), sumC.mul(weight)
		dWeight, dBias = sumC.mul(r).SumTo(weight), sum.SumTo(bias)
		rH = dy.mul(r.mul(weight))
	} else {
		h := dy.mul(weight)
		sumH, sumHC = h.Sum(n.Axes...), h.mul(c).Sum(n.Axes...)
		dWeight, dBias = dy.mul(c).mul(r).SumTo(weight), dy.SumTo(bias)
		rH = h.mul(r)
	}
	dx := rH.sub(c.mul(n.mean(sumHC, x).mul(r).mul(r).mul(r)))
	if !n.Uncentred {
		dx = dx.sub(n.mean(sumH, x).mul(r))
	}
	return []Term{dx, dWeight, dBias}
}
