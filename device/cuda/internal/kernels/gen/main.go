// Command gen writes src/params.cuh, and compiles each module in src to PTX. It runs in the folder of package kernels.
package main

import (
	"bytes"
	"compress/gzip"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/eddy/eddy/device/cuda/internal/kernels"
	"github.com/eddy/eddy/internal/testkit/cudatest"
)

var (
	check   = flag.Bool("check", false, "write nothing, fail if anything is stale, and compile for sm_90 too")
	toolkit = flag.String("toolkit", cudatest.Toolkit(), "the `folder` whose lib holds NVRTC")
	keep    = flag.String("cubins", "", "a `folder` in which to leave the machine code")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	compiler, err := openCompiler(filepath.Join(*toolkit, "lib"))
	if err != nil {
		return fmt.Errorf("NVRTC is missing; make cuda-toolkit installs it: %w", err)
	}
	if old, _ := os.ReadFile("src/params.cuh"); string(old) != kernels.Header() {
		if err := write("src/params.cuh", []byte(kernels.Header())); err != nil {
			return err
		}
	}
	sources, _ := filepath.Glob("src/*.cu")
	var group errgroup.Group
	group.SetLimit(runtime.NumCPU())
	for _, source := range sources {
		group.Go(func() error { return compiler.update(source) })
	}
	return group.Wait()
}

// slow matches what the assembler says of a kernel that spills registers, or whose warpgroup products cannot overlap.
var slow = regexp.MustCompile(`[1-9]\d* bytes spill|Performance Loss|is injected`)

// update compiles a module. The PTX is that for the first architecture, from which the driver compiles for later ones.
func (c compiler) update(source string) error {
	module, architectures := strings.TrimSuffix(filepath.Base(source), ".cu"), []string{"sm_80", "sm_90"}
	if strings.HasPrefix(module, "warpgroups") {
		architectures = []string{"sm_90a"}
	} else if !*check {
		architectures = architectures[:1]
	}
	for i, architecture := range architectures {
		out, err := c.compile(source, architecture)
		if err == nil && *keep != "" {
			name := filepath.Join(*keep, module+"."+architecture)
			err = errors.Join(os.WriteFile(name+".cubin", out.cubin, 0o644), os.WriteFile(name+".log", out.log, 0o644))
		}
		if err == nil && slow.Match(out.log) {
			err = errors.New("a kernel would be slow")
		}
		if err != nil {
			return fmt.Errorf("%s for %s: %w\n%s", source, architecture, err, out.log)
		}
		if old, _ := kernels.PTX(module); i == 0 && old != string(out.ptx) {
			if err := write("ptx/"+module+".ptx.gz", compress(out.ptx)); err != nil {
				return err
			}
		}
	}
	return nil
}

func compress(data []byte) []byte {
	var packed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&packed, gzip.BestCompression)
	_, _ = w.Write(data)
	_ = w.Close()
	return packed.Bytes()
}

func write(path string, data []byte) error {
	if *check {
		return fmt.Errorf("%s is stale: run make generate", path)
	}
	return os.WriteFile(path, data, 0o644)
}
