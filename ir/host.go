package ir

// Host is a function in Go, which only the CPU runs. It fills out.
type Host struct {
	Label string
	// Stateful says that Run keeps state, so that no two runs of a graph may overlap.
	Stateful bool
	Run      func(out Tensor, in []Tensor) error
}

func (h Host) Name() string             { return h.Label }
func (Host) Traits() Traits             { return Traits{Kind: Computed, CanFail: true} }
func (Host) Flops([]Type, Type) float64 { return 0 }
func (h Host) Check([]Type, Type) error { return require(h.Run != nil, "it has no function to run") }
