package kernels

import (
	"fmt"
	"math"

	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/internal/intmath"
)

const (
	tileRows       = 128
	stepDepth      = 32
	stageAlignment = 1024 // swizzles are functions of the address
	packTaps       = 9
	maxTiledLength = 1 << 28 // leaves room for sums of places in 32 bits
)

// Pad is the parameter of the kernel that lengthens rows to a number of quads.
type Pad struct {
	To, From     Ref
	Rows, Length int
	Quads        Divisor
}

// Pack is the parameter of the kernel that packs a factor as [problem, group, column tile, step].
type Pack struct {
	Packed                   Ref `c:"char"`
	Problems                 Ref `c:"Problem"`
	Factor                   Factor
	ProblemCount, TapBlocks  Divisor
	Squares                  [2]Divisor // along the columns and the channels
	Tiles, ColumnTiles       int        // the first for all the groups
	Channels, PaddedChannels int32
	Columns, Width           int32
}

// tiling is one instance of the tiled kernel.
type tiling struct {
	warpgroups              bool
	precision               device.Precision
	width, stages, resident int
}

// tilings fit 227 KB of shared memory with warpgroups, and 99 KB without.
func tilings(warpgroups bool, p device.Precision) []tiling {
	switch {
	case !warpgroups:
		return []tiling{{false, p, 32, 4, 1}, {false, p, 64, 3, 1}}
	case p == device.Float32:
		return []tiling{{true, p, 32, 4, 2}, {true, p, 64, 5, 1}, {true, p, 128, 4, 1}}
	}
	return []tiling{{true, p, 32, 4, 2}, {true, p, 64, 4, 2}, {true, p, 128, 6, 1}}
}

func (t tiling) engine() string {
	if t.warpgroups {
		return "warpgroups"
	}
	return "warps"
}

func (t tiling) module() string { return named(t.engine(), t.precision) }
func (t tiling) name() string   { return fmt.Sprintf("%s_%d", t.module(), t.width) }

// stepBytes is the size of one step of the packed factor.
func (t tiling) stepBytes() int {
	return t.width * stepDepth * [...]int{device.Float32: 8, device.TF32: 4, device.BFloat16: 2}[t.precision]
}

// choose returns the tiling and the number of splits that should take the fewest cycles. The figures are estimates from an H100's data sheet.
func (b *builder) choose(p *product) (best tiling, splits int) {
	const stepCycles, blockCycles, launchCycles, bytesPerCycle = 350, 4000, 4000, 1500
	columnCycles := [...]float64{device.Float32: 10.5, device.TF32: 3.5, device.BFloat16: 2.5}[b.Precision]
	rows, depth := p.largest()
	longest, mean, least := intmath.CeilDiv(depth, stepDepth), 0.0, math.Inf(1)
	for _, q := range p.problems {
		_, depth := p.extent(q)
		mean += float64(intmath.CeilDiv(depth, stepDepth)) / float64(len(p.problems))
	}
	for _, t := range tilings(b.Warpgroups, b.Precision) {
		blocks := len(p.problems) * p.Groups.Value * intmath.CeilDiv(rows, tileRows) * intmath.CeilDiv(p.Columns.Value, t.width)
		for n := 1; n <= min(longest, 2*b.Processors); n++ {
			waves := float64(intmath.CeilDiv(blocks*n, b.Processors))
			cycles := max(waves*mean/float64(n), float64(intmath.CeilDiv(longest, n)))*(stepCycles+columnCycles*float64(t.width)) + waves*blockCycles/float64(t.resident)
			if n > 1 || p.transposed {
				cycles += launchCycles + float64(2*n*b.Result.Bytes())/bytesPerCycle
			}
			if cycles < least {
				best, splits, least = t, n, cycles
			}
		}
	}
	return best, splits
}

func (b *builder) tiled(p product) {
	channels := p.Channels.Value
	if padded := roundUp(channels, 4); padded != channels {
		pad := Pad{From: p.Image, Rows: p.imageSize / channels, Length: channels, Quads: by(padded / 4)}
		pad.To = b.scratch(pad.Rows * padded * 4)
		launch(b, "product", "pad_float32", threads(pad.Rows*pad.Quads.Value), pad)
		p.Image, p.Channels, p.Pitch = pad.To, by(padded), p.Pitch/channels*padded
		for i := range p.problems {
			p.problems[i].Image = p.problems[i].Image / channels * padded
		}
	}
	t, splits := b.choose(&p)
	rows, _ := p.largest()
	p.RowTiles, p.ColumnTiles, p.Splits = by(intmath.CeilDiv(rows, tileRows)), by(intmath.CeilDiv(p.Columns.Value, t.width)), int32(splits)
	b.pack(&p, t, channels)
	name, blocks := t.name(), len(p.problems)*p.Groups.Value*p.RowTiles.Value*p.ColumnTiles.Value*splits
	if p.transposed {
		name += "_transposed"
	}
	b.inParts(p, t.module(), name, grid{blocks, blockThreads, t.stages*(tileRows*stepDepth*4+t.stepBytes()) + stageAlignment})
}

// pack packs each factor once, though many problems may share it.
func (b *builder) pack(p *product, t tiling, channels int) {
	var distinct []Problem
	firstSteps, steps, taps, padded := map[[2]int]int{}, 0, 1, p.Channels.Value
	for i, q := range p.problems {
		key := [2]int{q.Factor, q.Taps}
		if _, known := firstSteps[key]; !known {
			_, depth := p.extent(q)
			firstSteps[key], q.FirstStep = steps, steps
			distinct, steps, taps = append(distinct, q), steps+intmath.CeilDiv(depth, stepDepth), max(taps, q.Taps)
		}
		p.problems[i].FirstStep = firstSteps[key]
	}
	if q := p.problems[0]; p.transposed {
		distinct, taps, channels, padded = []Problem{{Taps: 1, TapsAcross: by(1)}}, 1, q.Pixels, q.Pixels
	}
	pack := Pack{
		Problems: tabulate(b, distinct), Factor: p.Factor, ProblemCount: by(len(distinct)), TapBlocks: by(intmath.CeilDiv(taps, packTaps)),
		Squares: [2]Divisor{by(p.ColumnTiles.Value * t.width / squareSide), by(intmath.CeilDiv(padded, squareSide))},
		Tiles:   p.Groups.Value * p.ColumnTiles.Value, ColumnTiles: p.ColumnTiles.Value,
		Channels: int32(channels), PaddedChannels: int32(padded), Columns: int32(p.Columns.Value), Width: int32(t.width),
	}
	pack.Packed = b.scratch(steps * pack.Tiles * t.stepBytes())
	p.Packed = pack.Packed
	blocks := len(distinct) * pack.TapBlocks.Value * pack.Squares[0].Value * pack.Squares[1].Value * p.Groups.Value
	name, squares := "pack", 1
	if taps > 1 {
		name, squares = "pack_taps", packTaps
	}
	launch(b, "product", named(name, t.precision), grid{blocks, blockThreads, squares * squareCells * 4}, pack)
}
