package main

import "fmt"

// transfers names the moves between memory and a register's first lanes, by their number.
var transfers = map[int]string{1: "FMOVS", 2: "FMOVD", lanes: "FMOVQ"}

// load reads 1, 2 or 4 elements, and clears the other lanes.
func load(v vec, from string, elements int) { emit("%s %s, F%d", transfers[elements], from, v.number) }

func store(v vec, to string, elements int) { emit("%s F%d, %s", transfers[elements], v.number, to) }

func loadPair(low, high vec, from string) {
	emit("FLDPQ %s, (F%d, F%d)", from, low.number, high.number)
}

func storePair(low, high vec, to string) { emit("FSTPQ (F%d, F%d), %s", low.number, high.number, to) }

// broadcast reads one element into every lane.
func broadcast(v vec, from string) {
	load(v, from, 1)
	dup.on(v, v)
}

func at(base reg, offset int) string { return fmt.Sprintf("%d(%s)", offset, base) }

// strided addresses rows that lie a run-time stride apart. It holds the offsets of all but the first.
type strided []reg

func newStrided(stride string, rows int) (s strided) {
	for i := range rows - 1 {
		if i == 0 {
			s = append(s, parameter(stride))
			continue
		}
		s = append(s, newReg())
		emit("ADD %s, %s, %s", s[0], s[i-1], s[i])
	}
	return s
}

func (s strided) load(v vec, base reg, row, elements int) {
	switch {
	case row == 0:
		load(v, at(base, 0), elements)
	case elements == lanes:
		ldrIndexed.encode(v.number, int(base), int(s[row-1]))
	default:
		load(v, fmt.Sprintf("(%s)(%s)", base, s[row-1]), elements)
	}
}

func (s strided) store(v vec, base reg, row int) {
	if row == 0 {
		store(v, at(base, 0), lanes)
	} else {
		strIndexed.encode(v.number, int(base), int(s[row-1]))
	}
}
