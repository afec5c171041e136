package ir

import "fmt"

// Taps is a sparse linear map along one axis. Output o is the sum, over t from
// Start[o] to Start[o+1], of Weight[t] times input Index[t].
type Taps struct {
	Inputs int
	Start  []int32
	Index  []int32
	Weight []float64
}

// NewTaps builds a map by asking row for the taps of each output, in rising
// order. Indices are clamped into the input, and weights of 0 are dropped.
func NewTaps(inputs, outputs int, row func(o int, tap func(index int, weight float64))) Taps {
	t := Taps{Inputs: inputs, Start: make([]int32, 1, outputs+1)}
	tap := func(index int, weight float64) {
		at := int32(min(max(index, 0), inputs-1))
		last := len(t.Index) - 1
		switch {
		case weight == 0:
		case last >= int(t.Start[len(t.Start)-1]) && t.Index[last] == at:
			t.Weight[last] += weight
		default:
			t.Index = append(t.Index, at)
			t.Weight = append(t.Weight, weight)
		}
	}
	for o := range outputs {
		row(o, tap)
		t.Start = append(t.Start, int32(len(t.Index)))
	}
	return t
}

// Outputs is the length of the axis after the map.
func (t Taps) Outputs() int { return len(t.Start) - 1 }

// transposed returns the map whose matrix is the transpose of t's.
func (t Taps) transposed() Taps {
	u := Taps{t.Outputs(), make([]int32, t.Inputs+1), make([]int32, len(t.Index)), make([]float64, len(t.Index))}
	for _, i := range t.Index {
		u.Start[i+1]++
	}
	for i := range t.Inputs {
		u.Start[i+1] += u.Start[i]
	}
	filled := make([]int32, t.Inputs)
	for o := range t.Outputs() {
		for tap := t.Start[o]; tap < t.Start[o+1]; tap++ {
			i := t.Index[tap]
			at := u.Start[i] + filled[i]
			u.Index[at], u.Weight[at] = int32(o), t.Weight[tap]
			filled[i]++
		}
	}
	return u
}

func (t Taps) String() string {
	return fmt.Sprintf("%d→%d in %d taps", t.Inputs, t.Outputs(), len(t.Index))
}

// Span is the cells from Lo up to, and without, Hi.
type Span struct{ Lo, Hi int32 }

// Spans lists the window of each output along one axis.
type Spans []Span

func (s Spans) String() string { return fmt.Sprintf("%d windows", len(s)) }
