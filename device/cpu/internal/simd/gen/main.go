// Command gen writes package simd's amd64 assembly. Each kernel is described once, and emitted for AVX2 and for AVX-512.
// Those that NEON can share are in package spec.
package main

import (
	"flag"
	"log"

	"github.com/mmcloughlin/avo/build"

	"github.com/eddy/eddy/device/cpu/internal/simd/gen/spec"
)

var tables = flag.String("tables", "", "Go file that lists the kernels of each instruction set")

func main() {
	flag.Parse()
	var source string
	transpose := emitTranspose()
	for _, set := range []isa{avx2, avx512} {
		entries := []spec.Entry{{Field: "transpose", Value: transpose}}
		for _, emit := range []func(isa) []spec.Entry{emitGemm, emitMaps, emitTransforms} {
			entries = append(entries, emit(set)...)
		}
		entries = append(entries, spec.Kernels(&machine{isa: set})...)
		source += spec.Table(set.name, set.lanes, entries)
	}
	source += spec.Table(bfloat16.name, bfloat16.lanes, append(emitGemm(bfloat16), emitPairing(bfloat16)...))
	build.Generate()
	if err := spec.WriteGo(*tables, source); err != nil {
		log.Fatal(err)
	}
}
