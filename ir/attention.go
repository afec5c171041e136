package ir

import (
	"errors"
	"math"
	"slices"
)

// Attention is scaled dot-product attention. It takes (queries, keys, values), whose last two axes are the positions
// and the width, and whose others broadcast. With Masked, a further operand is added to the scores. With Dropped, a last one
// multiplies the weights. Both broadcast to the scores. A query for which all scores are masked by -∞ gives zeros.
type Attention struct {
	Scale   float64 // of the scores; 0 stands for 1/√width
	Causal  bool    // query i sees the keys up to i only
	Masked  bool
	Dropped bool
}

func (Attention) Name() string   { return "attention" }
func (Attention) Traits() Traits { return Traits{Kind: Computed} }

// Flops counts the two matrix products.
func (Attention) Flops(operands []Type, result Type) float64 {
	keys, values := operands[1].Shape, operands[2].Shape
	width, valueWidth := keys[len(keys)-1], values[len(values)-1]
	return 2 * float64(result.Shape[:len(result.Shape)-1].Size()) * float64(keys[len(keys)-2]) * float64(width+valueWidth)
}

func (a Attention) Expand(into *Program, v *Value) []*Value { return expandFormula(a, into, v) }

func (a Attention) Check(operands []Type, result Type) error {
	return checkFirstResult(a, operands, result)
}

func (Attention) Results(operands []Type) []Type {
	scores, _ := productShape(operands[0].Shape, operands[1].Shape, true)
	output, _ := productShape(scores, operands[2].Shape, false)
	return []Type{operands[0].Shaped(output)}
}

func (a Attention) CheckOperands(operands []Type) error {
	count := 3
	for _, isPresent := range []bool{a.Masked, a.Dropped} {
		if isPresent {
			count++
		}
	}
	if err := checkArity(operands, count); err != nil {
		return err
	}
	if !operands[0].DType.IsFloat() || slices.ContainsFunc(operands[:3], func(t Type) bool { return len(t.Shape) < 2 }) {
		return errors.New("the queries, the keys and the values must be floats with at least 2 axes")
	}
	scores, ok := productShape(operands[0].Shape, operands[1].Shape, true)
	if !ok {
		return errors.New("the queries and the keys must have one width, and leading axes that broadcast")
	}
	if _, ok := productShape(scores, operands[2].Shape, false); !ok {
		return errors.New("the keys and the values must have one length, and leading axes that broadcast")
	}
	if slices.ContainsFunc(operands[3:], func(t Type) bool { return !Broadcasts(t.Shape, scores) }) {
		return errors.New("the mask must broadcast to the scores, which have a row for each query and a column for each key")
	}
	return checkAlike(operands, count, operands[0])
}

func (a Attention) Decompose(operands []Term) []Term {
	queries, keys, values := operands[0], operands[1], operands[2]
	scale := queries.Scalar(a.Scale)
	if a.Scale == 0 {
		scale = queries.Scalar(1).div(queries.Count(lastAxis(queries)).Map(Sqrt))
	}
	queries = queries.mul(scale)
	scores := queries.MatMul(keys, true)
	last := lastAxis(scores)

	var seesAny Term
	if a.Causal || a.Masked {
		// What is hidden is selected away, not multiplied by 0, so that it does no harm if it is not finite.
		bias := a.bias(scores, operands)
		sees := scores.Scalar(1).sub(bias.Zip(Equal, scores.Scalar(math.Inf(-1))))
		isSeen := sees.Max(last - 1).Transposed()
		values = values.Gate(isSeen)
		// A row that is all hidden would give NaN, so it gets no bias, and its output is cleared afterwards.
		seesAny = sees.Max(last)
		scores = queries.MatMul(keys.Gate(isSeen), true).Gate(sees).add(bias.Gate(seesAny))
	}
	weights := scores.Softmax(last)
	if a.Dropped {
		weights = weights.mul(operands[len(operands)-1])
	}
	output := weights.MatMul(values, false)
	if a.Masked {
		output = output.Gate(seesAny)
	}
	return []Term{output}
}

// bias is what the masks add to the scores. It has the scores' rank, and a column for each key.
func (a Attention) bias(scores Term, operands []Term) Term {
	key := scores.Positions(lastAxis(scores))
	bias := key.mul(scores.Scalar(0))
	if a.Causal {
		bias = scores.Scalar(math.Inf(-1)).Gate(key.sub(scores.Positions(lastAxis(scores) - 1)))
	}
	if a.Masked {
		bias = bias.add(operands[3])
	}
	return bias
}

func lastAxis(t Term) int { return len(t.Type().Shape) - 1 }
