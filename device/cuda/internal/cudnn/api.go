// Package cudnn runs convolutions through cuDNN 9's graph API. A test checks every function and constant here against
// cudnn_graph.h. Its callers see to it that a CUDA context is current.
package cudnn

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"unsafe"

	"github.com/eddy/eddy/device/cuda/internal/driver"
	"github.com/eddy/eddy/internal/dl"
)

// Handle is cuDNN's state for one stream.
type Handle uintptr

type (
	descriptor uintptr
	status     int32
)

type functions struct {
	Version     func() int                         `c:"cudnnGetVersion"`
	CUDAVersion func() int                         `c:"cudnnGetCudartVersion"`
	LastError   func(text *byte, room int)         `c:"cudnnGetLastErrorString"`
	Create      func(*Handle) status               `c:"cudnnCreate"`
	Destroy     func(Handle) status                `c:"cudnnDestroy"`
	SetStream   func(Handle, driver.Stream) status `c:"cudnnSetStream"`

	NewDescriptor     func(kind int32, d *descriptor) status                                                   `c:"cudnnBackendCreateDescriptor"`
	DestroyDescriptor func(descriptor) status                                                                  `c:"cudnnBackendDestroyDescriptor"`
	Set               func(d descriptor, name, kind int32, count int, values unsafe.Pointer) status            `c:"cudnnBackendSetAttribute"`
	Get               func(d descriptor, name, kind int32, room int, count *int, values unsafe.Pointer) status `c:"cudnnBackendGetAttribute"`
	Finalize          func(descriptor) status                                                                  `c:"cudnnBackendFinalize"`
	Execute           func(h Handle, plan, pack descriptor) status                                             `c:"cudnnBackendExecute"`
}

// Library is cuDNN, loaded.
type Library struct {
	api  functions
	path string
}

// file is the part of cuDNN that holds the graph API. It finds the other parts beside itself.
const file = "libcudnn_graph.so.9"

// Load opens cuDNN at a path, or else where the system, conda or pip keeps it.
func Load(path string) (*Library, error) {
	paths := []string{cmp.Or(path, file)}
	if path == "" {
		paths = append(paths, installed()...)
	}
	library, err := dl.Open(paths...)
	if err != nil {
		return nil, err
	}
	l := &Library{path: library.Path}
	if err := library.Bind(&l.api); err != nil {
		return nil, err
	}
	return l, l.loadCuBLAS()
}

// loadCuBLAS loads the library without which cuDNN would later abort the process. It may lie beside cuDNN, or in one of pip's folders.
func (l *Library) loadCuBLAS() error {
	name := fmt.Sprint("libcublasLt.so.", l.api.CUDAVersion()/1000)
	folder := filepath.Dir(l.path)
	fromPip, _ := filepath.Glob(filepath.Join(folder, "..", "..", "*", "lib", name))
	if _, err := dl.Open(append([]string{name, filepath.Join(folder, name)}, fromPip...)...); err != nil {
		return fmt.Errorf("%s needs cuBLAS: %w", l.path, err)
	}
	return nil
}

func installed() (paths []string) {
	home, _ := os.UserHomeDir()
	python, _ := exec.LookPath("python3")
	for _, prefix := range []string{os.Getenv("VIRTUAL_ENV"), os.Getenv("CONDA_PREFIX"), filepath.Dir(filepath.Dir(python)), filepath.Join(home, ".local"), "/usr/local"} {
		for _, folder := range []string{"lib", "lib/python3*/*-packages/nvidia/cudnn/lib"} {
			if found, _ := filepath.Glob(filepath.Join(prefix, folder, file)); filepath.IsAbs(prefix) {
				paths = append(paths, found...)
			}
		}
	}
	return paths
}

func (l *Library) String() string {
	v := l.api.Version()
	return fmt.Sprintf("cuDNN %d.%d.%d from %s", v/10000, v/100%100, v%100, l.path)
}

func (l *Library) check(s status) error {
	if s == success {
		return nil
	}
	text := make([]byte, 512)
	l.api.LastError(&text[0], len(text))
	text, _, _ = bytes.Cut(text, []byte{0})
	return fmt.Errorf("cuDNN status %d: %s", s, text)
}

// NewHandle returns a handle that launches on a stream.
func (l *Library) NewHandle(s driver.Stream) (h Handle, err error) {
	if err = l.check(l.api.Create(&h)); err != nil {
		return 0, err
	}
	if err = l.check(l.api.SetStream(h, s)); err != nil {
		l.api.Destroy(h)
		return 0, err
	}
	return h, nil
}

// Close frees a handle.
func (l *Library) Close(h Handle) error { return l.check(l.api.Destroy(h)) }
