package cuda

import (
	"bytes"
	"cmp"
	"fmt"

	"github.com/eddy/eddy/device/cuda/internal/driver"
)

// model is what the driver says of a GPU.
type model struct {
	ordinal, memory                        int
	name                                   string
	handle                                 int32
	major, minor, processors, sharedMemory int32
}

const leastMajor = 8

func nameOf(ordinal int) string { return fmt.Sprint("cuda:", ordinal) }

func (s *system) model(ordinal int) (m model, err error) {
	m.ordinal = ordinal
	if ordinal < 0 || ordinal >= int(s.count) {
		return m, fmt.Errorf("NVIDIA's driver finds %d GPUs", s.count)
	}
	api, name := s.api, make([]byte, 256)
	err = api.Check("asking about the GPU", cmp.Or(
		api.Device(&m.handle, int32(ordinal)), api.DeviceName(&name[0], int32(len(name)), m.handle), api.DeviceMemory(&m.memory, m.handle),
		api.DeviceAttribute(&m.major, driver.Major, m.handle), api.DeviceAttribute(&m.minor, driver.Minor, m.handle),
		api.DeviceAttribute(&m.processors, driver.Processors, m.handle), api.DeviceAttribute(&m.sharedMemory, driver.SharedMemory, m.handle),
	))
	name, _, _ = bytes.Cut(name, []byte{0})
	m.name = string(name)
	if err == nil && m.major < leastMajor {
		err = fmt.Errorf("%s has compute capability %d.%d, and eddy needs %d.0 or later", m.name, m.major, m.minor, leastMajor)
	}
	return m, err
}

func (m model) String() string {
	return fmt.Sprintf("%s, compute capability %d.%d, %d processors, %.0f GiB", m.name, m.major, m.minor, m.processors, float64(m.memory)/(1<<30))
}

// hasWarpgroups is true of Hopper alone: later GPUs dropped wgmma.
func (m model) hasWarpgroups() bool { return m.major == 9 && m.minor == 0 }
