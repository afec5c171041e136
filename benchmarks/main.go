// Command benchmarks times eddy on a file of workloads, through its public API.
// peer/README.md describes the file, and peer/bench.py runs PyTorch beside it.
package main

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/exec"
)

//go:embed peer/workloads.jsonl
var standardWorkloads []byte

var (
	workloadFile = flag.String("workloads", "", "a `file` of workloads in JSON Lines (default: the standard set)")
	asJSON       = flag.Bool("json", false, "print one JSON object for each workload")
	deviceName   = flag.String("device", "cpu", "the device to run on")
	bfloat16     = flag.Bool("bf16", false, "compute in bfloat16")
	tf32         = flag.Bool("tf32", false, "compute in TF32")
	profiling    = flag.Bool("profile", false, "also print the time of each op, for one run")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	if err := run(flag.Args()); err != nil {
		log.Fatal(err)
	}
}

func run(names []string) error {
	chosen, err := chooseWorkloads(*workloadFile, names)
	if err != nil {
		return err
	}
	for _, w := range chosen {
		if err := report(w); err != nil {
			return fmt.Errorf("%s: %w", w.Name, err)
		}
		debug.FreeOSMemory()
	}
	return nil
}

// chooseWorkloads takes each name as a workload's, or else as the start of some. No names take all.
func chooseWorkloads(file string, names []string) (chosen []workload, err error) {
	text := standardWorkloads
	if file != "" {
		if text, err = os.ReadFile(file); err != nil {
			return nil, err
		}
	}
	var all []workload
	for decoder := json.NewDecoder(bytes.NewReader(text)); decoder.More(); {
		var w workload
		if err := decoder.Decode(&w); err != nil {
			return nil, fmt.Errorf("workload %d: %w", len(all)+1, err)
		}
		all = append(all, w)
	}
	if len(names) == 0 {
		return all, nil
	}
	for _, name := range names {
		exact := slices.ContainsFunc(all, func(w workload) bool { return w.Name == name })
		matching := slices.DeleteFunc(slices.Clone(all), func(w workload) bool { return exact && w.Name != name || !strings.HasPrefix(w.Name, name) })
		if len(matching) == 0 {
			return nil, fmt.Errorf("there is no workload %q", name)
		}
		chosen = append(chosen, matching...)
	}
	return chosen, nil
}

func report(w workload) error {
	var profile exec.Profile
	options := []exec.Option{exec.On(*deviceName), exec.WithPrecision(precision())}
	if *profiling {
		options = append(options, exec.WithProfile(&profile))
	}
	step, release, err := w.prepare(options...)
	if err != nil {
		return err
	}
	ms, err := medianMilliseconds(func() error {
		profile.Reset()
		return step()
	})
	if err := errors.Join(err, release()); err != nil {
		return err
	}
	if *asJSON {
		return json.NewEncoder(os.Stdout).Encode(map[string]any{"name": w.Name, "ms": ms})
	}
	fmt.Printf("%-24s %10.3f ms\n", w.Name, ms)
	if *profiling {
		return profile.WriteTable(os.Stdout)
	}
	return nil
}

func precision() device.Precision {
	switch {
	case *bfloat16:
		return device.BFloat16
	case *tf32:
		return device.TF32
	}
	return device.Float32
}

// medianMilliseconds times as the peer does: at least 3 runs and half a second, after 2 to warm up.
func medianMilliseconds(step func() error) (float64, error) {
	const warmUp, least, long = 2, 3, time.Second / 2
	var times []time.Duration
	var total time.Duration
	for run := -warmUp; run < least || total < long; run++ {
		start := time.Now()
		if err := step(); err != nil {
			return 0, err
		}
		if took := time.Since(start); run >= 0 {
			times, total = append(times, took), total+took
		}
	}
	slices.Sort(times)
	return float64(times[len(times)/2]+times[(len(times)-1)/2]) / 2e6, nil
}
