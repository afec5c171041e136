package ir

import (
	"strings"
)

// Chain is element-wise primitives that run as one, on operands that are broadcast to its result.
type Chain struct{ Links []Link }

// Link is one step of a chain, and the last gives its result. Args count the chain's operands, and then the links before this one.
type Link struct {
	Primitive Primitive
	Args      []int
}

// MaxChainOperands is the most operands that a chain takes.
const MaxChainOperands = 5

func (Chain) Traits() Traits {
	return Traits{Kind: Computed, Elementwise: true, CanFailOnIntegers: true}
}
func (c Chain) Flops(_ []Type, result Type) float64 {
	return perElement(result) * float64(len(c.Links))
}
func (Chain) Check(operands []Type, result Type) error {
	return checkElementwise(operands, len(operands), result)
}

func (c Chain) Name() string {
	names := make([]string, len(c.Links))
	for i, link := range c.Links {
		names[i] = link.Primitive.Name()
	}
	return strings.Join(names, "+")
}
