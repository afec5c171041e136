package testkit

import "hash/crc32"

// Hashed fills data as noise in benchmarks/peer/make_golden.py does: evenly from -size to size, by a hash of a name and of each element's place.
func Hashed(data []float32, name string, size float64) []float32 {
	start := uint64(crc32.ChecksumIEEE([]byte(name))) << 32
	for i := range data {
		z := start + uint64(i)
		for range 2 {
			z = (z ^ z>>29) * 0x9E3779B97F4A7C15
		}
		data[i] = float32((float64(z>>40)/(1<<23) - 1) * size)
	}
	return data
}
