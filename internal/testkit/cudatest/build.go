package cudatest

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
)

var errNotInstalled = errors.New("the CUDA emulator and the header checks need g++, and make cuda-toolkit")

// Toolkit is the folder in which `make cuda-toolkit` installs NVRTC and the vendor's headers.
func Toolkit() string {
	cache, _ := os.UserCacheDir()
	return filepath.Join(cache, "eddy", "cuda")
}

// inModule finds a path from the root of the source tree.
func inModule(path string) string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..", "..", path)
}

var emulatorSources = inModule("internal/testkit/cudatest/emulator")

func available() error {
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		return fmt.Errorf("%w: the CUDA emulator runs only on linux/amd64", errors.ErrUnsupported)
	}
	_, noCompiler := exec.LookPath("g++")
	_, noHeaders := os.Stat(filepath.Join(Toolkit(), "include", "cudnn_graph.h"))
	if err := errors.Join(noCompiler, noHeaders); err != nil {
		return errors.Join(errNotInstalled, err)
	}
	return nil
}

// compile runs g++ with the vendor's headers in reach.
func compile(args ...string) error {
	includes := []string{"-std=c++17", "-I", emulatorSources, "-isystem", Toolkit() + "/include", "-isystem", Toolkit() + "/targets/x86_64-linux/include"}
	if output, err := exec.Command("g++", append(includes, args...)...).CombinedOutput(); err != nil {
		return fmt.Errorf("g++: %w\n%s", err, output)
	}
	return nil
}

// A vector that is not aligned traps, as it does on a GPU.
var flags = []string{
	"-O2", "-fPIC", "-fvisibility=hidden", "-fwrapv", "-fno-strict-aliasing", "-fcf-protection=none",
	"-fsanitize=alignment", "-fsanitize-undefined-trap-on-error", "-Wno-psabi", "-x", "c++", "-c",
}

// Build returns the path of the emulator, which it compiles unless it has done so from the same sources.
func Build() (string, error) {
	if err := available(); err != nil {
		return "", err
	}
	own, _ := filepath.Glob(emulatorSources + "/*")
	kernels, _ := filepath.Glob(inModule("device/cuda/internal/kernels/src/*"))
	sources, hash := slices.Concat(own, kernels), sha256.New()
	hash.Write([]byte(strings.Join(flags, " ")))
	for _, path := range sources {
		text, err := os.ReadFile(path)
		if err != nil {
			return "", err
		}
		hash.Write(text)
	}
	library := filepath.Join(Toolkit(), fmt.Sprintf("emulator-%x.so", hash.Sum(nil)[:8]))
	if _, err := os.Stat(library); err == nil {
		return library, nil
	}
	return library, link(library, sources)
}

func link(library string, sources []string) error {
	work, err := os.MkdirTemp(Toolkit(), "building")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(work) }()
	var group errgroup.Group
	group.SetLimit(runtime.NumCPU())
	linked := filepath.Join(work, "library")
	args := []string{"-shared", "-Wl,-Bsymbolic", "-Wl,-soname,libcublasLt.so.12", "-o", linked} // it stands in for the cuBLAS that cuDNN needs, too
	for _, path := range sources {
		if kind := filepath.Ext(path); kind == ".cu" || kind == ".cpp" {
			object := filepath.Join(work, filepath.Base(path)+".o")
			args = append(args, object)
			group.Go(func() error { return compile(slices.Concat(flags, []string{path, "-o", object})...) })
		}
	}
	if err := group.Wait(); err != nil {
		return err
	}
	if err := compile(args...); err != nil {
		return err
	}
	return os.Rename(linked, library)
}
