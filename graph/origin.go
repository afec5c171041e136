package graph

// Origin is where, and under which scopes, an expression was built. A gradient's refers to its forward node.
type Origin struct {
	Device  string // see [Expr.Device]
	Span    int64  // the [Graph.Recompute] scope, or 0
	Layer   string // see [Graph.EnterLayer]
	stack   []uintptr
	forward *Expr // the expression whose gradient this is part of
}

// Place annotates nodes with a device, such as "cuda:0". Their gradients run there too.
func (g *Graph) Place(device string, nodes ...*Node) error {
	exprs, err := g.Exprs(nodes...)
	for _, e := range exprs {
		placed := *e.Origin
		placed.Device = device
		e.Origin = &placed
	}
	g.edits++
	return err
}

// On annotates all that build adds through eddy with a device.
func (g *Graph) On(device string, build func()) {
	defer func(outer string) { g.scope.Device = outer }(g.scope.Device)
	g.scope.Device = device
	build()
}

// Recompute marks all that build adds through eddy as one span. The backward pass
// computes a span again from its inputs, so nothing inside it is kept meanwhile.
func (g *Graph) Recompute(build func()) {
	defer func(outer int64) { g.scope.Span = outer }(g.scope.Span)
	g.scope.Span = serials.Add(1)
	build()
}

// here is the origin of what is being built now.
func (g *Graph) here() *Origin {
	origin := g.scope
	origin.stack = callers()
	return &origin
}

// Forward returns the expression whose gradient e is part of, or nil.
func (e *Expr) Forward() *Expr {
	if e.Origin == nil {
		return nil
	}
	return e.Origin.forward
}

// Device returns e's annotation, or else that of the expression whose gradient it is part of, or else "".
func (e *Expr) Device() string {
	for ; e != nil && e.Origin != nil; e = e.Forward() {
		if e.Origin.Device != "" {
			return e.Origin.Device
		}
	}
	return ""
}

// GradientOrigin is the origin of the expressions that make up e's gradient.
func (e *Expr) GradientOrigin() *Origin {
	origin := Origin{forward: e}
	if e.Origin != nil {
		origin.stack = e.Origin.stack
	}
	return &origin
}

// Stamp gives the origin to e and to all under it that has none.
func (o *Origin) Stamp(e *Expr) {
	if e.Origin == nil {
		e.Origin = o
		for _, arg := range e.Args {
			o.Stamp(arg)
		}
	}
}
