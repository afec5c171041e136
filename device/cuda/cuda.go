// Package cuda is the device "cuda": NVIDIA GPUs of compute capability 8.0 and up, with nothing installed but the driver.
// Importing it registers the kind, and loads nothing. It has not yet run on a GPU, only on an emulator.
//
// Its kernels are embedded as PTX, which the driver compiles a module at a time, when first needed.
// Convolutions may go to cuDNN 9 if that is found. docs/cuda.md lists the environment variables.
package cuda

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strconv"
	"sync"

	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/device/cuda/internal/cudnn"
	"github.com/eddy/eddy/device/cuda/internal/driver"
)

func init() { device.Register("cuda", new(system)) }

// preference overrides the choice of how to multiply.
type preference string

const (
	preferCuDNN preference = "cudnn" // for every convolution that it takes
	preferOwn   preference = "own"   // as if there were no cuDNN
	preferMMA   preference = "mma"   // the same, and as if there were no wgmma
)

// system is the driver, once it has loaded, and the GPUs that have been opened.
type system struct {
	mutex      sync.Mutex
	api        *driver.API
	count      int32
	preference preference
	cudnn      func() (*cudnn.Library, error)
	opened     map[int]*gpu
}

// leastVersion is that of the compiler of the PTX.
const leastVersion = 12000

func (s *system) load() error {
	if s.api != nil {
		return nil
	}
	s.preference = preference(os.Getenv("EDDY_CUDA_PREFER"))
	switch s.preference {
	case "", preferCuDNN, preferOwn, preferMMA:
	default:
		return fmt.Errorf("EDDY_CUDA_PREFER is %q: choose from %s, %s and %s", s.preference, preferCuDNN, preferOwn, preferMMA)
	}
	api, err := driver.Load(os.Getenv("EDDY_CUDA_DRIVER"))
	if err != nil {
		return err
	}
	var version int32
	if err := api.Check("counting the GPUs", cmp.Or(api.Version(&version), api.DeviceCount(&s.count))); err != nil {
		return err
	}
	if version < leastVersion {
		return fmt.Errorf("NVIDIA's driver is for CUDA %d.%d, and eddy needs %d.0 or later", version/1000, version%1000/10, leastVersion/1000)
	}
	path := os.Getenv("EDDY_CUDNN")
	s.api, s.opened, s.cudnn = api, map[int]*gpu{}, sync.OnceValues(func() (*cudnn.Library, error) {
		if s.preference == preferOwn || s.preference == preferMMA {
			return nil, fmt.Errorf("EDDY_CUDA_PREFER is %s", s.preference)
		}
		return cudnn.Load(path)
	})
	return nil
}

func (s *system) Open(which string) (device.Device, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	ordinal, err := strconv.Atoi(cmp.Or(which, "0"))
	if err != nil {
		return nil, errors.New(`a GPU is named by its number, as in "cuda:0"`)
	}
	if err := s.load(); err != nil {
		return nil, err
	}
	if s.preference == preferCuDNN {
		if _, err := s.cudnn(); err != nil {
			return nil, fmt.Errorf("EDDY_CUDA_PREFER is %s, but cuDNN 9 did not load: %w", preferCuDNN, err)
		}
	}
	if s.opened[ordinal] == nil {
		m, err := s.model(ordinal)
		if err != nil {
			return nil, err
		}
		if s.opened[ordinal], err = open(s, m); err != nil {
			return nil, err
		}
	}
	return s.opened[ordinal], nil
}

func (s *system) Survey() (findings []device.Finding) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if err := s.load(); err != nil {
		return []device.Finding{{Name: "cuda", Err: err}}
	}
	library, err := s.cudnn()
	extra := fmt.Sprintf("no cuDNN 9 (%v)", err)
	if err == nil {
		extra = library.String()
	}
	for ordinal := range max(int(s.count), 1) {
		finding := device.Finding{Name: nameOf(ordinal)}
		if m, err := s.model(ordinal); err != nil {
			finding.Err = err
		} else {
			finding.Description = fmt.Sprintf("%v; %s", m, extra)
		}
		findings = append(findings, finding)
	}
	return findings
}
