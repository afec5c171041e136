package synth

import "math"

// polygon is a convex region with soft edges. Its coverage is a smooth function of position, so
// an edge moves by exactly its motion, however small.
type polygon struct {
	edges []edge
	// top and bottom bound the rows that it covers.
	top, bottom float64
}

// edge is the function a·x + b·y + c. In a polygon it climbs from 0 to 1 across a soft edge, going inwards.
type edge struct{ a, b, c float64 }

func (e edge) at(p point) float64 { return e.a*p.x + e.b*p.y + e.c }

func (e edge) times(factor float64) edge { return edge{e.a * factor, e.b * factor, e.c * factor} }

func halfPlane(e edge) polygon { return polygon{edges: []edge{e}}.withBounds() }

// newPolygon returns a triangle, box or rounder shape that fits the ellipse with the given radii.
// Its edges fade over softness pixels.
func newPolygon(r random, center point, radiusX, radiusY, softness float64) polygon {
	place := scaling(radiusX, radiusY).then(rotation(r.orientation())).then(translation(center))
	corners := make([]point, pick(r, []int{3, 4, 4, 4, 5, 6, 9, 14}))
	irregularity := pick(r, []float64{0, 0.35})
	for i := range corners {
		turn := (float64(i) + 0.5 + r.uniform(-irregularity, irregularity)) / float64(len(corners))
		corners[i] = place.apply(polar(1, 2*math.Pi*turn))
	}

	p := polygon{edges: make([]edge, len(corners))}
	for i, from := range corners {
		along := corners[(i+1)%len(corners)].minus(from)
		scale := 1 / (softness * math.Hypot(along.x, along.y))
		a, b := -along.y*scale, along.x*scale
		p.edges[i] = edge{a, b, 0.5 - a*from.x - b*from.y}
	}
	return p.withBounds()
}

// withBounds finds top and bottom, from where the outer sides of neighbouring edges meet.
func (p polygon) withBounds() polygon {
	if len(p.edges) == 1 {
		return polygon{p.edges, math.Inf(-1), math.Inf(1)}
	}
	p.top, p.bottom = math.Inf(1), math.Inf(-1)
	for i, e := range p.edges {
		f := p.edges[(i+1)%len(p.edges)]
		y := (f.a*e.c - e.a*f.c) / (e.a*f.b - f.a*e.b)
		p.top, p.bottom = min(p.top, y), max(p.bottom, y)
	}
	return p
}

// seenThrough returns the polygon that covers each point q as p covers m.apply(q).
func (p polygon) seenThrough(m affine) polygon {
	seen := polygon{edges: make([]edge, len(p.edges))}
	for i, e := range p.edges {
		seen.edges[i] = edge{e.a*m.xx + e.b*m.yx, e.a*m.xy + e.b*m.yy, e.a*m.x0 + e.b*m.y0 + e.c}
	}
	return seen.withBounds()
}

// cover raises each coverage[x] to the polygon's coverage of pixel (x, y), and returns the span
// that it touched.
func (p polygon) cover(coverage []float32, y float64) span {
	if y <= p.top || y >= p.bottom {
		return span{}
	}
	touched, solid := p.spanAbove(0, y, len(coverage)), p.spanAbove(1, y, len(coverage))
	for x := touched.start; x < touched.end; x++ {
		if solid.start <= x && x < solid.end {
			coverage[x] = 1
		} else {
			coverage[x] = max(coverage[x], p.coverageAt(float64(x), y))
		}
	}
	return touched
}

// spanAbove returns the pixels of row y where every edge is above level.
func (p polygon) spanAbove(level, y float64, width int) span {
	left, right := -1.0, float64(width)
	for _, e := range p.edges {
		shortfall := level - e.b*y - e.c
		if shortfall > e.a*left && shortfall > e.a*right {
			return span{}
		}
		if shortfall > e.a*left {
			left = shortfall / e.a
		} else if shortfall > e.a*right {
			right = shortfall / e.a
		}
	}
	return span{int(left + 1), int(math.Ceil(right))}
}

func (p polygon) coverageAt(x, y float64) float32 {
	coverage := 1.0
	for _, e := range p.edges {
		if t := e.at(point{x, y}); t < 1 {
			coverage *= t * t * (3 - 2*t)
		}
	}
	return float32(coverage)
}

// span is the pixels of a row from start up to, not including, end.
type span struct{ start, end int }

// union returns the shortest span that holds both.
func (s span) union(t span) span {
	switch {
	case s.start >= s.end:
		return t
	case t.start >= t.end:
		return s
	}
	return span{min(s.start, t.start), max(s.end, t.end)}
}
