package flow

import (
	"math"
	"slices"
)

// stretchContrast spreads the range that two frames of more than 8 bits use over [0, 1], with one mapping
// for both. Cameras store 10 or 12 bits, or a narrow band of temperatures, in 16, and the networks were
// trained on frames of ordinary contrast. Frames that use at least half of their range stay as they are.
func stretchContrast(first, second picture) {
	white := max(first.white, second.white)
	if min(first.white, second.white) <= math.MaxUint8 {
		return
	}
	histogram := make([]int, white+1)
	for _, pix := range [][]float32{first.Pix, second.Pix} {
		for _, value := range pix {
			histogram[int(value*float32(white)+0.5)]++
		}
	}
	// Black and white mark borders, captions and dead or saturated pixels, so they say nothing about the range.
	histogram[0], histogram[white] = 0, 0
	low, high := usedRange(histogram)
	if high-low >= white/2 || isWidened(histogram) {
		return
	}
	// One level never grows beyond a level of 8 bits, so that the noise of a flat scene stays faint.
	span := max(high-low, math.MaxUint8)
	low = max(low-(span-(high-low))/2, 0)
	gain := float32(white) / float32(span)
	offset := float32(low) / float32(white)
	for _, pix := range [][]float32{first.Pix, second.Pix} {
		for i, value := range pix {
			pix[i] = min(max((value-offset)*gain, 0), 1)
		}
	}
}

// usedRange returns the lowest and highest levels that occur, leaving out outliers such as hot pixels.
// An outlier is further from the central 99% of the samples than the width of that part.
func usedRange(histogram []int) (low, high int) {
	cumulative := make([]int, len(histogram))
	total := 0
	for level, count := range histogram {
		total += count
		cumulative[level] = total
	}
	levelOf := func(rank int) int {
		level, _ := slices.BinarySearch(cumulative, rank)
		return level
	}
	tail := total / 200
	low, high = levelOf(tail+1), levelOf(total-tail)
	reach := max(high-low, math.MaxUint8)
	lowest, highest := low-reach, high+reach
	for level, count := range histogram {
		if count > 0 && lowest <= level && level <= highest {
			low, high = min(low, level), max(high, level)
		}
	}
	return low, high
}

// isWidened reports whether the samples are 8-bit ones that were saved in 16 bits, each byte twice.
func isWidened(histogram []int) bool {
	for level, count := range histogram {
		if count > 0 && level%0x101 != 0 {
			return false
		}
	}
	return true
}
