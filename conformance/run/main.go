// Command run checks every case in a folder. It is `make conformance`.
package main

import (
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/eddy/eddy/conformance"
	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/device/cpu"
	"github.com/eddy/eddy/exec"
)

func main() {
	log.SetFlags(0)
	dir := flag.String("cases", "conformance/testdata", "the folder of cases")
	on := flag.String("on", "cpu", "a device, or tape or lisp for Gorgonia's machines")
	strict := flag.Bool("strict", false, "fail a case if the device declines an op")
	flag.Parse()
	entries, err := os.ReadDir(*dir)
	if err == nil && *on != "tape" && *on != "lisp" {
		_, err = device.Open(*on)
	}
	if err != nil {
		log.Fatal(err)
	}
	var options []exec.Option
	if *strict {
		options = append(options, exec.Strict())
	}
	fmt.Printf("running %s on %s, with %s kernels on the CPU\n", *dir, *on, cpu.Instructions())
	var passed, failed, skipped, onDevice int
	// These count each operator's cases in float32, and those among them of which the device declined nothing.
	ran, wholly := map[string]int{}, map[string]int{}
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".safetensors" {
			continue
		}
		var declined map[string][]exec.Declined
		c, err := conformance.Load(filepath.Join(*dir, entry.Name()))
		if err == nil {
			declined, err = c.Check(*on, options...)
		}
		if c != nil && c.Skips(err) {
			fmt.Printf("SKIP %s: %v\n", entry.Name(), err)
			skipped++
			continue
		}
		if err != nil {
			fmt.Printf("FAIL %s: %v\n", entry.Name(), err)
			failed++
			continue
		}
		passed++
		if inFloat32, has := declined["float32"]; has {
			ran[c.Op]++
			if len(inFloat32) == 0 {
				wholly[c.Op]++
				onDevice++
			}
		}
	}
	if passed+failed+skipped == 0 {
		log.Fatalf("%s holds no .safetensors cases", *dir)
	}
	for _, op := range slices.Sorted(maps.Keys(ran)) {
		fmt.Printf("%s: %d of %d with no op declined\n", op, wholly[op], ran[op])
	}
	fmt.Printf("%d wholly on the device\n%d passed, %d failed", onDevice, passed, failed)
	if skipped > 0 {
		fmt.Printf(", %d skipped", skipped)
	}
	fmt.Println()
	if failed > 0 {
		os.Exit(1)
	}
}
