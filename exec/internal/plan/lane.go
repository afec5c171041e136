package plan

import (
	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/exec/internal/partition"
	"github.com/eddy/eddy/ir"
)

// job is what a stream is for. Copies have streams of their own, so that they overlap with kernels.
type job uint8

const (
	computing job = iota
	uploading
	downloading
)

// A job stands in as the primitive of a step that has none of its own, for messages and profiles.
func (j job) Name() string                   { return [...]string{"partition", "upload", "download"}[j] }
func (job) Traits() ir.Traits                { return ir.Traits{Kind: ir.Computed} }
func (job) Flops([]ir.Type, ir.Type) float64 { return 0 }
func (job) Check([]ir.Type, ir.Type) error   { return nil }

type laneKey struct {
	device device.Device
	job    job
}

func (k laneKey) String() string {
	if k.job == computing {
		return k.device.Name()
	}
	return k.device.Name() + " " + k.job.Name()
}

// memory is where the lane's results are, or nil for the host's.
func (k laneKey) memory() device.Remote {
	if k.job == downloading {
		return nil
	}
	return partition.Memory(k.device)
}

// lane is the steps of one stream.
type lane struct {
	laneKey
	index    int
	steps    []*step
	segments []*segment

	arena     int       // bytes
	constants []byte    // what the arena starts with
	largest   *ir.Value // of those in the arena
	fused     int       // an estimate of the bytes that its fused kernels hold
}

// step is one kernel or one copy.
type step struct {
	value    *ir.Value // what it computes, or a stand-in for messages and profiles
	kernel   device.Kernel
	fallible bool
	updates  bool

	lane          *lane
	serial, index int // among all steps, and among the lane's
	reads, writes []location
	needs         []*step
	done          []int // for each lane, how many of its steps are sure to have finished when this one starts

	results, operands []place
	scratch, table    place
}

// location is a value in one memory. Nil is the host's.
type location struct {
	value  *ir.Value
	memory device.Remote
}

// place is a stretch of one of the buffers of a run.
type place struct {
	region       region
	index        int // of the lane, input, output or literal
	offset, size int
}

type region uint8

const (
	inArena region = iota
	inInput
	inOutput
	inLiteral
	regions
)
