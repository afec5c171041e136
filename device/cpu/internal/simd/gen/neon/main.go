// Command neon writes package simd's arm64 assembly.
package main

import (
	"errors"
	"flag"
	"log"
	"os"
	"path/filepath"

	"github.com/eddy/eddy/device/cpu/internal/simd/gen/spec"
)

func main() {
	dir := flag.String("dir", ".", "directory of package simd")
	flag.Parse()
	var entries []spec.Entry
	for _, emit := range []func() []spec.Entry{emitTranspose, emitGemm, emitMaps, emitTransforms} {
		entries = append(entries, emit()...)
	}
	entries = append(entries, spec.Kernels(new(machine))...)
	source := spec.Generated + "\n#include \"textflag.h\"\n" + assembly.String()
	if err := errors.Join(
		os.WriteFile(filepath.Join(*dir, "kernels_arm64.s"), []byte(source), 0o644),
		spec.WriteGo(filepath.Join(*dir, "stubs_arm64.go"), stubs.String()),
		spec.WriteGo(filepath.Join(*dir, "tables_arm64.go"), spec.Table(set, lanes, entries)),
	); err != nil {
		log.Fatal(err)
	}
}
