package gradcheck

import (
	"math"
	"slices"
)

// One direction can miss a kink: the bends of several inputs may cancel along it, or the function may bend
// only where several inputs move together, as max(min(a, b), 0) does at 0. So before a disagreement is
// reported, this file looks for such kinks. They excuse it only if it also goes away at a point nearby.

const (
	searchRounds = 10
	offKink      = 300 * step // a distance that is small, and yet takes a point well clear of a kink
)

// reconsider returns a comparison that agrees, if kinks that the direction missed explain a disagreement.
// Otherwise it returns one that does not.
func (c *checker) reconsider(f *function, weights, direction []float64, h float64, disagreement comparison) (comparison, error) {
	others := disagreement
	for round := 0; round < searchRounds && !others.agrees(); round++ {
		kinks, err := c.searchForKinks(f, without(c.noise(len(f.y)), others.kinks), h)
		if err != nil {
			return comparison{}, err
		}
		others, err = c.compare(f, weights, direction, h, append(kinks, others.kinks...)...)
		if err != nil {
			return comparison{}, err
		}
	}
	if !others.agrees() {
		return others, nil
	}
	missed := addScaled(without(weights, disagreement.kinks), -1, without(weights, others.kinks))
	agrees, err := c.agreesNearby(f, missed, direction, h, nil)
	if err != nil || !agrees {
		return disagreement, err
	}
	return others, nil
}

// isAtMissedKink reports whether a kink explains that the Jacobian's entry for input i and output j disagrees.
func (c *checker) isAtMissedKink(f *function, i, j int, h float64) (bool, error) {
	output := unit(len(f.y), j)
	for range searchRounds {
		kinks, err := c.searchForKinks(f, output, step)
		if err != nil {
			return false, err
		}
		if slices.Contains(kinks, j) {
			return c.agreesNearby(f, output, unit(len(f.x), i), h, []int{i})
		}
	}
	return false, nil
}

// searchForKinks lists the outputs that prove to have no derivative. It tries a random direction; the analytic gradient of
// a weighted sum, which points to where that is said to rise; and the sum of the two, along which a derivative would add up.
func (c *checker) searchForKinks(f *function, weights []float64, h float64) (kinks []int, err error) {
	gradient, err := f.vjp(weights)
	if err != nil {
		return nil, err
	}
	_, random := c.directions(f.x)
	_, uphill := c.directions(f.x)
	for i, slope := range gradient {
		if slope != 0 {
			uphill[i] = math.Copysign(uphill[i], slope)
		}
	}
	var along [3]slopes
	for i, direction := range [][]float64{random, uphill, addScaled(random, 1, uphill)} {
		along[i], err = c.differentiate(f, direction, h)
		if err != nil {
			return nil, err
		}
		kinks = append(kinks, along[i].kinks...)
	}
	typicalSlope := typical(along[2].values)
	for j := range f.y {
		first, second, sum := along[0].values[j], along[1].values[j], along[2].values[j]
		allowed := c.Tolerance*(math.Abs(first)+math.Abs(second)+typicalSlope) + 12*along[2].noise[j]
		if math.Abs(first+second-sum) > allowed {
			kinks = append(kinks, j)
		}
	}
	return kinks, nil
}

// agreesNearby compares at a point a little way off, to which all inputs move but those that are held.
// While kinks get in the way there too, it tries a few more points, with shorter steps.
func (c *checker) agreesNearby(f *function, weights, direction []float64, h float64, held []int) (bool, error) {
	for _, shorter := range []float64{h, h / 3, h / 10, h / 30} {
		_, away := c.directions(f.x)
		nearby, err := f.movedBy(offKink, without(away, held))
		if err != nil {
			return false, err
		}
		result, err := c.compare(nearby, weights, direction, shorter)
		if err != nil || !result.agrees() {
			return false, err
		}
		if !slices.ContainsFunc(result.kinks, func(j int) bool { return weights[j] != 0 }) {
			break
		}
	}
	return true, nil
}

// without returns a copy of a vector with zeros at some indices.
func without(vector []float64, indices []int) []float64 {
	vector = slices.Clone(vector)
	for _, i := range indices {
		vector[i] = 0
	}
	return vector
}
