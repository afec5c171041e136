// Command run checks every case in a folder. It is `make conformance`.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/eddy/eddy/conformance"
	"github.com/eddy/eddy/device/cpu"
)

func main() {
	log.SetFlags(0)
	dir := flag.String("cases", "conformance/testdata", "the folder of cases")
	on := flag.String("on", "cpu", "a device, or tape or lisp for Gorgonia's machines")
	flag.Parse()
	entries, err := os.ReadDir(*dir)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("running %s on %s, with %s kernels\n", *dir, *on, cpu.Instructions())
	var passed, failed, onDevice int
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".safetensors" {
			continue
		}
		c, err := conformance.Load(filepath.Join(*dir, entry.Name()))
		if err == nil {
			err = c.Check(*on)
		}
		if err != nil {
			fmt.Printf("FAIL %s: %v\n", entry.Name(), err)
			failed++
			continue
		}
		// An op that a device declines fails its case, so each that ran did so wholly there.
		if passed++; !c.Refused {
			onDevice++
		}
	}
	if passed+failed == 0 {
		log.Fatalf("%s holds no .safetensors cases", *dir)
	}
	fmt.Printf("%d wholly on the device\n%d passed, %d failed\n", onDevice, passed, failed)
	if failed > 0 {
		os.Exit(1)
	}
}
