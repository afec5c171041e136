package progressive

import "bytes"

// huffmanTable has the number of codes of each length from 1 to 16, and their symbols in order.
type huffmanTable struct{ counts, symbols []byte }

func readTables(data []byte, into map[byte]huffmanTable) error {
	const headerSize = 17
	for len(data) > 0 {
		if len(data) < headerSize {
			return errCorrupt
		}
		counts, end := data[1:headerSize], headerSize
		for _, count := range counts {
			end += int(count)
		}
		if len(data) < end {
			return errCorrupt
		}
		into[data[0]] = huffmanTable{counts, data[headerSize:end]}
		data = data[end:]
	}
	return nil
}

// bitCopier reads bits, and writes each one that it reads. Its first error stays in err.
type bitCopier struct {
	in, out       []byte
	read, written int // in bits
	err           error
}

func (c *bitCopier) bits(count int) (value int) {
	for range count {
		if c.read >= 8*len(c.in) {
			c.err = errCorrupt
			return 0
		}
		bit := c.in[c.read/8] >> (7 - c.read%8) & 1
		if c.written%8 == 0 {
			c.out = append(c.out, 0)
		}
		c.out[c.written/8] |= bit << (7 - c.written%8)
		c.read++
		c.written++
		value = value<<1 | int(bit)
	}
	return value
}

// finish returns what was written, padded with ones and with a zero stuffed after each 0xff.
func (c *bitCopier) finish() []byte {
	if used := c.written % 8; used > 0 {
		c.out[len(c.out)-1] |= 0xff >> used
	}
	return bytes.ReplaceAll(c.out, []byte{0xff}, []byte{0xff, 0})
}

// acScan follows a scan of AC coefficients (ITU-T T.81, G.1.2.2 and G.1.2.3) just far enough to know where it ends.
type acScan struct {
	bitCopier
	table       huffmanTable
	first, last int  // the band of coefficients
	refines     bool // the scan adds one bit of precision to a band that an earlier scan began
}

// symbol reads a Huffman code, which gives a run of zeros and the size in bits of the coefficient after it.
func (s *acScan) symbol() (run, size int) {
	offset, start := 0, 0 // the code's place among those of its length, and the place of their first symbol
	for _, count := range s.table.counts {
		offset = offset<<1 | s.bits(1)
		if offset < int(count) {
			symbol := s.table.symbols[start+offset]
			return int(symbol >> 4), int(symbol & 15)
		}
		offset -= int(count)
		start += int(count)
	}
	s.err = errCorrupt
	return 0, 0
}

// copyBlocks copies the bits of one restart interval, and marks the coefficients that it makes non-zero.
func (s *acScan) copyBlocks(nonZero []uint64) error {
	const longestRun = 15
	s.read = 0
	endOfBands := 0 // how many blocks, from this one on, have no further new coefficient
	for i := 0; i < len(nonZero) && s.err == nil; i++ {
		k := s.first
		for endOfBands == 0 && k <= s.last {
			run, size := s.symbol()
			if size == 0 && run < longestRun {
				endOfBands = 1<<run + s.bits(run)
				break
			}
			s.bits(size)
			k = s.skipZeros(nonZero[i], k, run)
			if size > 0 {
				nonZero[i] |= 1 << k
			}
			k++
		}
		if endOfBands > 0 {
			s.skipZeros(nonZero[i], k, s.last)
			endOfBands--
		}
	}
	return s.err
}

// skipZeros returns the index of the zero coefficient that follows a run of them from k.
// A refining scan has a correction bit for each non-zero coefficient on the way.
func (s *acScan) skipZeros(nonZero uint64, k, run int) int {
	if !s.refines {
		return k + run
	}
	for ; k <= s.last; k++ {
		switch {
		case nonZero>>k&1 == 1:
			s.bits(1)
		case run == 0:
			return k
		default:
			run--
		}
	}
	return k
}
