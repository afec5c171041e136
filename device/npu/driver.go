package npu

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/eddy/eddy/device"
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

// first never picks the reference provider or OpenVINO's CPU, which are no NPUs.
func (r *driver) first() (device.Device, error) {
	failures := []error{errors.New("no target is present")}
	for _, name := range slices.DeleteFunc(targetNames(), func(name string) bool { return name == reference }) {
		d, err := r.Open(name)
		if err == nil {
			return d, nil
		}
		// A library that several targets lack is mentioned once.
		if !slices.ContainsFunc(failures, func(earlier error) bool { return strings.HasSuffix(earlier.Error(), err.Error()) }) {
			failures = append(failures, fmt.Errorf("npu:%s: %w", name, err))
		}
	}
	return nil, errors.Join(failures...)
}

func (r *driver) Survey() (findings []device.Finding) {
	for _, name := range append(targetNames(), openVINOOnCPU) {
		d, err := r.Open(name)
		finding := device.Finding{Name: "npu:" + name, Err: err}
		if err == nil {
			c := d.(*Device).compiler
			finding.Description = fmt.Sprintf("%s, in %s", c.description, c.precision)
		}
		findings = append(findings, finding)
	}
	return findings
}
