// Package ort is a small binding to ONNX Runtime's C API, without cgo: enough to attach an
// execution provider, compile a model, and run it on the caller's memory.
package ort

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"sync"
	"unsafe"

	"github.com/eddy/eddy/internal/dl"
)

// LibraryVariable is the environment variable that holds the library's path, where the system's loader does not find it.
const LibraryVariable = "EDDY_ONNXRUNTIME"

// Versions of the C API, each of which is a release's minor number.
const (
	leastVersion  = 20
	pluginVersion = 22
)

var install = fmt.Sprintf("install ONNX Runtime 1.%d or later, such as conda-forge's onnxruntime-cpp, and set %s to the path of its library",
	leastVersion, LibraryVariable)

// Runtime is a loaded library, which stays for the life of the process. It is safe for concurrent use.
type Runtime struct {
	Version   string
	Providers []string // the execution providers that are built into it

	api         api
	plugins     *pluginAPI // nil before pluginVersion
	env, memory handle
	registered  sync.Map // a plug-in's path → func() error
}

var loaded = struct {
	sync.Mutex
	byEntry map[unsafe.Pointer]*Runtime
}{byEntry: map[unsafe.Pointer]*Runtime{}}

// Load opens the library at a path. For "" that is the one in [LibraryVariable], or else the system's.
func Load(path string) (*Runtime, error) {
	paths := libraryNames()
	if named := cmp.Or(path, os.Getenv(LibraryVariable)); named != "" {
		paths = []string{named}
	}
	entry, err := open(paths)
	if err != nil {
		return nil, fmt.Errorf("ONNX Runtime does not load (%w): %s", err, install)
	}
	loaded.Lock()
	defer loaded.Unlock()
	if loaded.byEntry[entry] == nil {
		loaded.byEntry[entry], err = start(entry)
	}
	return loaded.byEntry[entry], err
}

func start(entry unsafe.Pointer) (*Runtime, error) {
	var b base
	bind(&b, entry)
	r := &Runtime{Version: b.GetVersionString()}
	// The version is checked first, because asking for too new a table prints to stderr.
	var major, minor int
	if _, err := fmt.Sscanf(r.Version, "%d.%d", &major, &minor); err != nil || major == 1 && minor < leastVersion || major < 1 {
		return nil, fmt.Errorf("ONNX Runtime %s is too old: %s", r.Version, install)
	}
	table := b.GetApi(leastVersion)
	if table == nil {
		return nil, fmt.Errorf("ONNX Runtime %s lacks version %d of the C API: %s", r.Version, leastVersion, install)
	}
	bind(&r.api, table)
	if minor >= pluginVersion {
		r.plugins = new(pluginAPI)
		bind(r.plugins, b.GetApi(pluginVersion))
	}
	if err := errors.Join(r.createEnv(), r.listProviders(), r.api.check(r.api.CreateCpuMemoryInfo(deviceAllocator, defaultMemory, &r.memory))); err != nil {
		return nil, fmt.Errorf("ONNX Runtime %s does not start: %w", r.Version, err)
	}
	return r, nil
}

// createEnv makes one pool of threads for all sessions, which sleep when idle: the CPU has work of its own.
func (r *Runtime) createEnv() error {
	var threading handle
	if err := r.api.check(r.api.CreateThreadingOptions(&threading)); err != nil {
		return err
	}
	defer r.api.ReleaseThreadingOptions(threading)
	if err := cmp.Or(
		r.api.check(r.api.SetGlobalSpinControl(threading, 0)),
		r.api.check(r.api.CreateEnvWithGlobalThreadPools(logFatal, "eddy", threading, &r.env)),
	); err != nil {
		return err
	}
	return r.api.check(r.api.DisableTelemetryEvents(r.env))
}

func (r *Runtime) listProviders() error {
	var names **byte
	var count int32
	if err := r.api.check(r.api.GetAvailableProviders(&names, &count)); err != nil {
		return err
	}
	for _, name := range unsafe.Slice(names, count) {
		r.Providers = append(r.Providers, dl.String(name))
	}
	return r.api.check(r.api.ReleaseAvailableProviders(names, count))
}
