package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/device/npu"
	"github.com/eddy/eddy/exec"
)

// AfterApply is called by the parser of the command line, before the command runs.
func (h *hardware) AfterApply(to console) error { //nolint:unparam // The parser wants this signature.
	h.progress = to.progress
	return nil
}

// reportPlacements prints where the arithmetic of each plan runs, unless the same has been said already.
func (h hardware) reportPlacements() exec.Option {
	var printed sync.Map
	return exec.OnPlan(func(p *exec.Placement) {
		if h.progress == nil || h.world != nil && h.world.Rank() > 0 {
			return
		}
		text := h.describe(p)
		if _, again := printed.LoadOrStore(text, true); !again {
			_, _ = fmt.Fprint(h.progress, text)
		}
	})
}

func (h hardware) describe(p *exec.Placement) string {
	total := 0.0
	for _, flops := range p.Flops {
		total += flops
	}
	var shares []string
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(p.Flops))) { // That puts "cpu" last.
		shares = append(shares, fmt.Sprintf("%.1f%% on %s in %s", 100*p.Flops[name]/max(total, 1), name, h.precisionOn(name)))
	}
	text := fmt.Sprintf("Arithmetic: %s.\n", strings.Join(shares, ", "))
	if len(p.Declined) > 0 {
		first := p.Declined[0]
		text += fmt.Sprintf("%s declined %d ops, which run on the CPU. The first is %s: %s\n", first.Device, len(p.Declined), first.Node, first.Reason)
	}
	return text
}

// precisionOn is what a device computes its products in. An NPU has a precision of its own, whatever is asked.
func (h hardware) precisionOn(name string) string {
	d, _ := device.Open(name)
	if n, isNPU := d.(*npu.Device); isNPU {
		return n.Precision()
	}
	if h.Precision != device.Float32 {
		return fmt.Sprint(h.Precision, " where it has that")
	}
	return h.Precision.String()
}
