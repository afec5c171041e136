package cpu

import (
	"errors"
	"fmt"
	"runtime"

	"github.com/eddy/eddy/device"
)

func init() { device.Register("cpu", driver{}) }

type driver struct{}

func (driver) Open(which string) (device.Device, error) {
	if which != "" && which != "0" {
		return nil, errors.New(`all the cores together are "cpu"`)
	}
	return Device{}, nil
}

func (driver) Survey() []device.Finding {
	return []device.Finding{{Name: "cpu", Description: fmt.Sprintf("%d threads, %s kernels", runtime.GOMAXPROCS(0), Instructions())}}
}
