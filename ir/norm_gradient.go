package ir

// NormGradient takes a [Norm]'s three operands, the gradient of its output, and its three statistics.
// Its results are the gradients of those operands. The norm must compute its own statistics.
type NormGradient struct{ Of Norm }

func (NormGradient) Name() string                          { return "norm_grad" }
func (NormGradient) Traits() Traits                        { return Traits{Kind: Computed} }
func (NormGradient) Flops(operands []Type, _ Type) float64 { return 12 * perElement(operands[0]) }
func (NormGradient) Results(operands []Type) []Type        { return operands[:3] }
func (g NormGradient) ChannelsLast() Primitive             { return NormGradient{g.Of.ChannelsLast().(Norm)} }

func (g NormGradient) Expand(into *Program, v *Value) []*Value { return ExpandFormula(g, into, v) }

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
		c = x.Sub(operands[4]).Sub(operands[5])
	}
	r := n.inverseDeviation(operands[6])

	var sumH, sumHC, rH, dWeight, dBias Term
	if n.isUniform(weight, x) && n.isUniform(bias, x) { // The same two sums then give all three gradients.
		sum, sumC := dy.Sum(n.Axes...), dy.Mul(c).Sum(n.Axes...)
		sumH, sumHC = sum.Mul(weight), sumC.Mul(weight)
		dWeight, dBias = sumC.Mul(r).SumTo(weight), sum.SumTo(bias)
		rH = dy.Mul(r.Mul(weight))
	} else {
		h := dy.Mul(weight)
		sumH, sumHC = h.Sum(n.Axes...), h.Mul(c).Sum(n.Axes...)
		dWeight, dBias = dy.Mul(c).Mul(r).SumTo(weight), dy.SumTo(bias)
		rH = h.Mul(r)
	}
	dx := rH.Sub(c.Mul(n.mean(sumHC, x).Mul(r).Mul(r).Mul(r)))
	if !n.Uncentred {
		dx = dx.Sub(n.mean(sumH, x).Mul(r))
	}
	return []Term{dx, dWeight, dBias}
}
