package npu

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/internal/onnx/ort"
)

func init() { device.Register("npu", &driver{opened: map[string]*Device{}}) }

type driver struct {
	mutex  sync.Mutex
	opened map[string]*Device
}

func (r *driver) Open(which string) (device.Device, error) {
	if which == "" {
		return r.first()
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.opened[which] == nil {
		d, err := Open(which, Options{})
		if err != nil {
			return nil, err
		}
		r.opened[which] = d
	}
	return r.opened[which], nil
}

// first never picks the reference provider, which is no NPU.
func (r *driver) first() (device.Device, error) {
	if _, err := ort.Load(""); err != nil {
		return nil, err
	}
	failures := []error{errors.New("no target is present")}
	for _, name := range slices.DeleteFunc(targetNames(), func(name string) bool { return name == reference }) {
		d, err := r.Open(name)
		if err == nil {
			return d, nil
		}
		failures = append(failures, fmt.Errorf("npu:%s: %w", name, err))
	}
	return nil, errors.Join(failures...)
}

func (r *driver) Survey() (findings []device.Finding) {
	for _, t := range targets {
		finding := device.Finding{Name: "npu:" + t.name}
		d, err := r.Open(t.name)
		finding.Err = err
		if err == nil {
			provider := t.provider
			if t.name == reference {
				provider = "the CPU provider, for tests,"
			}
			finding.Description = fmt.Sprintf("%s of ONNX Runtime %s", provider, d.(*Device).runtime.Version)
		}
		findings = append(findings, finding)
	}
	return findings
}
