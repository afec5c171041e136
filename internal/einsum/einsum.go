// Package einsum reads equations in Einstein's notation, such as "bij,bjk->bik".
package einsum

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Labels names each axis of a tensor. A label is a letter, or for an axis that "..." stands for, its place from the end: -1 for the last.
type Labels []rune

// Within lists the labels that others has too.
func (l Labels) Within(others Labels) Labels {
	return slices.DeleteFunc(slices.Clone(l), func(label rune) bool { return !slices.Contains(others, label) })
}

// Without lists the labels that others lacks.
func (l Labels) Without(others Labels) Labels {
	return slices.DeleteFunc(slices.Clone(l), func(label rune) bool { return slices.Contains(others, label) })
}

// Axes finds the axis of each of some labels.
func (l Labels) Axes(wanted Labels) []int {
	axes := make([]int, len(wanted))
	for i, label := range wanted {
		axes[i] = slices.Index(l, label)
	}
	return axes
}

// Parse labels the axes of operands that have those ranks, and of the result.
func Parse(equation string, ranks []int) (inputs []Labels, output Labels, err error) {
	left, right, isExplicit := strings.Cut(strings.Join(strings.Fields(equation), ""), "->")
	terms := strings.Split(left, ",")
	if len(terms) != len(ranks) {
		return nil, nil, fmt.Errorf("it names %d operands, but there are %d", len(terms), len(ranks))
	}
	mostHidden := 0
	for i, term := range terms {
		hidden := max(ranks[i]-len(strings.Replace(term, "...", "", 1)), 0)
		labels, err := parseTerm(term, hidden)
		if err != nil {
			return nil, nil, err
		}
		if len(labels) != ranks[i] {
			return nil, nil, fmt.Errorf("%q names %d axes, but operand %d has %d", term, len(labels), i, ranks[i])
		}
		inputs = append(inputs, labels)
		mostHidden = max(mostHidden, hidden)
	}
	all := slices.Concat(inputs...)
	if !isExplicit {
		return inputs, implicitOutput(all), nil
	}
	output, err = parseTerm(right, mostHidden)
	if err != nil {
		return nil, nil, err
	}
	for axis, label := range output {
		if !slices.Contains(all, label) || slices.Index(output, label) != axis {
			return nil, nil, fmt.Errorf("the result's %q must occur in an operand, and only once in the result", label)
		}
	}
	return inputs, output, nil
}

// parseTerm reads the labels of one tensor, in which "..." stands for that many axes.
func parseTerm(term string, hidden int) (Labels, error) {
	before, after, hasEllipsis := strings.Cut(term, "...")
	isForeign := func(r rune) bool { return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') }
	if strings.ContainsFunc(before+after, isForeign) {
		return nil, errors.New(`each term must hold letters from a to z or A to Z, and at most one "..."`)
	}
	labels := Labels(before)
	for place := -hidden; hasEllipsis && place < 0; place++ {
		labels = append(labels, rune(place))
	}
	return append(labels, Labels(after)...), nil
}

// implicitOutput lists the axes of "...", and then the letters that occur once, in order.
func implicitOutput(all Labels) Labels {
	counts := map[rune]int{}
	for _, label := range all {
		counts[label]++
	}
	labels := slices.Compact(slices.Sorted(slices.Values(all)))
	return slices.DeleteFunc(labels, func(label rune) bool { return label >= 0 && counts[label] > 1 })
}
