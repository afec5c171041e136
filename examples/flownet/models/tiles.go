package models

import (
	"context"
	"image"
	"iter"
	"runtime"
	"slices"

	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/intmath"
	"github.com/eddy/eddy/nn"
)

// tiling is a way to cut a large frame up. The network sees each tile with a margin, and its result is kept for the tile alone.
type tiling struct {
	side   int // the longest that a tile's side may be
	margin int
	stride int // the network's, which every tile's corner and the margin are multiples of
}

var (
	// The margin covers the receptive field of one refinement, so the flow is that of the whole frame.
	refinerTiling = tiling{side: 1088, margin: 64, stride: 2}
	// The margin covers the motions that a FlowNet can find.
	networkTiling = tiling{side: 1536, margin: 256, stride: 64}
)

// tiles yields tiles of about one size that cover bounds, each with the window that adds its margin.
func (t tiling) tiles(bounds image.Rectangle) iter.Seq2[image.Rectangle, image.Rectangle] {
	step := func(length int) int {
		return intmath.CeilDiv(intmath.CeilDiv(length, intmath.CeilDiv(length, t.side)), t.stride) * t.stride
	}
	width, height := step(bounds.Dx()), step(bounds.Dy())
	return func(yield func(tile, window image.Rectangle) bool) {
		for y := 0; y < bounds.Dy(); y += height {
			for x := 0; x < bounds.Dx(); x += width {
				tile := image.Rect(x, y, x+width, y+height)
				if !yield(tile.Intersect(bounds), tile.Inset(-t.margin).Intersect(bounds)) {
					return
				}
			}
		}
	}
}

// inCells returns the cells of 2×2 pixels that cover an area, whose top left corner is even.
func inCells(area image.Rectangle) image.Rectangle {
	return image.Rectangle{Min: area.Min.Div(2), Max: area.Max.Add(image.Pt(1, 1)).Div(2)}
}

// collectGarbage frees a tile's buffers. The collector would otherwise wait until they took as much memory as the frames.
func collectGarbage() { runtime.GC() }

// predictTiles runs the whole network on each tile.
func (p *Predictor) predictTiles(ctx context.Context, first, second planes, t tiling) (planes, error) {
	flow := newPlanes(2, first.size)
	for tile, window := range t.tiles(first.bounds()) {
		part, err := p.predictWhole(ctx, first.crop(window), second.crop(window))
		if err != nil {
			return planes{}, err
		}
		flow.paste(tile, part, window.Min)
		collectGarbage()
	}
	return flow, nil
}

// refiner is a network that works from coarse to fine. Once the second frame has been warped by the
// flow so far, each refinement is local, however long the motion. So it can run a tile at a time.
type refiner interface {
	// passes returns the number of refinements at each scale, from the frames' own to the coarsest.
	passes(Scales) []int
	// refineAligned improves flow on cells of 2×2 pixels, by which the second frame has been warped.
	refineAligned(flow, first, aligned nn.Value, isFinest bool) nn.Value
}

// refinement is the nodes that run a refiner step by step.
type refinement struct {
	flow     *graph.Node // an input, on cells
	halved   *graph.Node // the first frame at the next scale
	enlarged *graph.Node // the flow, on pixels
	refined  map[refinerPass]*graph.Node
}

type refinerPass struct {
	isFinest bool
	isLast   bool // at its scale, so that it gives flow on pixels, which are the cells of the next finer scale
}

func (p *Predictor) newRefinement(r refiner) *refinement {
	first, second, cells := nn.Of(p.Frame1), nn.Of(p.Frame2), intmath.CeilDiv(p.Model.Side, 2)
	flow := nn.Input(p.Graph, "coarse flow", first.Dtype(), 1, 2, cells, cells)
	coarse := r.refineAligned(flow, first, second, false)
	finest := r.refineAligned(flow, first, second, true)
	return &refinement{flow: flow.Node(), halved: first.AvgPool2D(halving).Node(), enlarged: finer(flow, first).Node(), refined: map[refinerPass]*graph.Node{
		{}:                             coarse.Node(),
		{isLast: true}:                 finer(coarse, first).Node(),
		{isLast: true, isFinest: true}: finer(finest, first).Node(),
	}}
}

// refineTiles goes through the refiner's scales, and makes each pass a tile at a time.
func (p *Predictor) refineTiles(ctx context.Context, r refiner, first, second planes, t tiling) (planes, error) {
	if p.refinement == nil {
		p.refinement = p.newRefinement(r)
	}
	passes := r.passes(ScalesFor(first.size.X, first.size.Y))
	pairs := [][2]planes{{first, second}}
	for len(pairs) < len(passes) {
		pair := pairs[len(pairs)-1]
		for i, frame := range pair {
			var err error
			if pair[i], err = p.run(ctx, p.refinement.halved, inputs{p.Frame1: frame}); err != nil {
				return planes{}, err
			}
		}
		pairs = append(pairs, pair)
	}
	flow := newPlanes(2, inCells(pairs[len(pairs)-1][0].bounds()).Size())
	for scale, pair := range slices.Backward(pairs) {
		pairs[scale] = [2]planes{} // It can be freed once this scale is done.
		for i := range passes[scale] {
			var err error
			pass := refinerPass{isFinest: scale == 0, isLast: i == passes[scale]-1}
			if flow, err = p.refinePass(ctx, pass, flow, pair[0], pair[1], t); err != nil {
				return planes{}, err
			}
		}
	}
	return flow, nil
}

func (p *Predictor) refinePass(ctx context.Context, pass refinerPass, flow, first, second planes, t tiling) (planes, error) {
	grid := inCells
	if pass.isLast {
		grid = func(area image.Rectangle) image.Rectangle { return area }
	}
	refined := newPlanes(2, grid(first.bounds()).Size())
	for tile, window := range t.tiles(first.bounds()) {
		feed := inputs{p.refinement.flow: flow.crop(inCells(window)), p.Frame1: first.crop(window)}
		motion, err := p.run(ctx, p.refinement.enlarged, feed)
		if err != nil {
			return planes{}, err
		}
		feed[p.Frame2] = second.warp(motion, window.Min)
		part, err := p.run(ctx, p.refinement.refined[pass], feed)
		if err != nil {
			return planes{}, err
		}
		refined.paste(grid(tile), part, grid(window).Min)
		collectGarbage()
	}
	return refined, nil
}
