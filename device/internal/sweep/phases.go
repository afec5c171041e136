package sweep

import (
	"slices"
)

// phasesOf groups the sweeps that work on the same rows, and leaves each of the others a phase of its own.
func phasesOf(sweeps []*Sweep, o Options) []Phase {
	rows := foldedRows(sweeps, o)
	var phases []Phase
	var byRows []bool // for each phase
	phaseOf := map[*Sweep]int{}
	for i, s := range sweeps {
		joins := rows > 0 && s.splitIntoRows(rows, o)
		earliest := 0
		for _, earlier := range sweeps[:i] {
			switch reads, withinRows := s.dependsOn(earlier); {
			case reads && withinRows:
				earliest = max(earliest, phaseOf[earlier])
			case reads:
				earliest = max(earliest, phaseOf[earlier]+1)
			}
		}
		if found := slices.Index(byRows[earliest:], true); joins && found >= 0 {
			phaseOf[s] = earliest + found
			phases[earliest+found] = append(phases[earliest+found], s)
			continue
		}
		phaseOf[s] = len(phases)
		phases = append(phases, Phase{s})
		byRows = append(byRows, joins)
	}
	return phases
}

// Joined lists the loads and the instructions of all the phase's sweeps as one sweep, for a device that keeps a block's values
// from one sweep to the next. What several sweeps compute is listed once. It also returns the sweep that each value comes from.
func (p Phase) Joined() (joined *Sweep, sweepOf []*Sweep) {
	joined = &Sweep{Shape: p[0].Shape}
	numbers := make([][]int, len(p)) // of each sweep's values in the joined one
	for i, s := range p {
		for _, load := range s.Loads {
			number := len(joined.Loads)
			for earlier, other := range joined.Loads {
				if other.Buffer == load.Buffer && slices.Equal(other.Strides, load.Strides) && other.Offset == load.Offset && sweepOf[earlier].Columns() == s.Columns() {
					number = earlier
				}
			}
			if number == len(joined.Loads) {
				joined.Loads = append(joined.Loads, load)
				sweepOf = append(sweepOf, s)
			}
			numbers[i] = append(numbers[i], number)
		}
	}
	for i, s := range p {
		for _, in := range s.Instructions {
			in.Args = [2]int{numbers[i][in.Args[0]], numbers[i][in.Args[1]]}
			index := slices.Index(joined.Instructions, in) // One with a store is equal to no other.
			if index < 0 {
				index = len(joined.Instructions)
				joined.Instructions = append(joined.Instructions, in)
				sweepOf = append(sweepOf, s)
			}
			numbers[i] = append(numbers[i], len(joined.Loads)+index)
		}
	}
	return joined, sweepOf
}

// foldedRows returns the number of rows of the first sweep that reduces each of its rows, or 0 if the device has no use for that.
func foldedRows(sweeps []*Sweep, o Options) int {
	for _, s := range sweeps {
		if len(sweeps) > 1 && slices.Equal(s.Folded(), []bool{false, true}) && s.Rows() > 1 && o.FitsRows(s.Rows(), s.Columns()) {
			return s.Rows()
		}
	}
	return 0
}

// splitIntoRows gives the sweep two axes, with that many rows, and reports whether it could.
func (s *Sweep) splitIntoRows(rows int, o Options) bool {
	size, folded := s.Shape.Size(), s.Folded()
	if len(s.Shape) > 2 || s.Rows() != rows && s.Rows() != 1 || size%rows != 0 || !o.FitsRows(rows, size/rows) {
		return false
	}
	if foldsDown := folded != nil && (folded[0] || s.Rows() == 1); foldsDown && !o.FoldsDown {
		return false
	}
	s.SplitColumns(size / rows)
	return true
}

// dependsOn reports whether s loads what an earlier sweep stores, and whether each of its rows loads only what that row has stored.
func (s *Sweep) dependsOn(earlier *Sweep) (reads, withinRows bool) {
	withinRows = true
	for _, in := range earlier.Instructions {
		for _, load := range s.Loads {
			if in.Store != nil && in.Store.Buffer == load.Buffer {
				reads = true
				withinRows = withinRows && s.staysInRow(load) && earlier.staysInRow(in.Store) && load.Strides[0] == in.Store.Strides[0]
			}
		}
	}
	return reads, withinRows
}

// staysInRow reports whether the sweep has two axes, and each row of the access ends before the next begins.
func (s *Sweep) staysInRow(a *Access) bool {
	return len(s.Shape) == 2 && (s.Columns()-1)*a.Strides[1] < a.Strides[0]
}
