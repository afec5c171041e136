// Package partition divides a program between devices.
package partition

import (
	"errors"

	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/ir"
)

// Host names the device that runs what the others decline.
const Host = "cpu"

// Devices is what one program is compiled for.
type Devices struct {
	Named     map[string]device.Device // by the names in its values' origins
	Precision device.Precision
	Checked   bool // Every result is checked for NaNs, so any kernel can fail.
	Declined  []Decline
}

// Decline is a value that runs on the host, because its own device refused it.
type Decline struct {
	Value  *ir.Value
	Device string
	Reason error
}

// Of returns the device that computes v.
func (d *Devices) Of(v *ir.Value) device.Device { return d.Named[v.Origin.Device] }

// Fuses reports whether v's device compiles whole partitions.
func (d *Devices) Fuses(v *ir.Value) bool {
	_, is := d.Of(v).(device.Fuser)
	return is
}

// CanFail reports whether no update may start before v has been computed.
func (d *Devices) CanFail(v *ir.Value) bool {
	return v.IsComputed() && v.Changed() == nil && (d.Checked || v.CanFail() || d.Fuses(v))
}

// Compile compiles the kernel of v and of its further results, or moves v to the host if its device declines.
func (d *Devices) Compile(v *ir.Value, further ...*ir.Value) (device.Kernel, error) {
	kernel, err := d.compile(v, device.RequestFor(v, d.Precision, further...))
	if errors.Is(err, device.ErrDeclined) && v.Origin.Device != Host {
		d.decline(v, err)
		return d.Compile(v, further...)
	}
	return kernel, err
}

func (d *Devices) compile(v *ir.Value, r device.Request) (device.Kernel, error) {
	if _, inGo := v.Primitive.(ir.Host); inGo && v.Origin.Device != Host {
		return nil, device.Decline("it is a function in Go")
	}
	return d.Of(v).Compile(r)
}

// Accepts reports whether v's device has a kernel for it. With windows, it must also have one for dense tensors.
func (d *Devices) Accepts(v *ir.Value, further ...*ir.Value) bool {
	r := device.RequestFor(v, d.Precision, further...)
	if _, isExtended := d.Of(v).(device.Extended); needsExtended(r) && !isExtended {
		return false
	}
	_, err := d.compile(v, r)
	if _, isStrided := r.Primitive.(ir.Strided); isStrided && err == nil && v.Origin.Device != Host {
		r.Primitive = v.Primitive
		_, err = d.compile(v, r)
	}
	return err == nil
}

func (d *Devices) decline(v *ir.Value, reason error) {
	d.Declined = append(d.Declined, Decline{v, v.Origin.Device, reason})
	v.Origin.Device = Host
}

// Memory returns the device whose memory d computes in, or nil for the host's.
func Memory(d device.Device) device.Remote {
	remote, _ := d.(device.Remote)
	return remote
}

// needsExtended reports whether only a [device.Extended] device may be given the request.
func needsExtended(r device.Request) bool {
	switch r.Primitive.(type) {
	case ir.Strided, ir.Formula:
		return true
	}
	return len(ir.ResultTypes(r.Primitive, r.Operands, r.Result)) > 1
}
