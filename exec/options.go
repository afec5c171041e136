package exec

import "github.com/eddy/eddy/device"

// Option configures a machine.
type Option func(*Machine)

// On runs every node that has no annotation on a device, such as "cuda".
func On(device string) Option { return func(m *Machine) { m.fallback = device } }

// Strict makes it an error for a device to decline an op, which otherwise runs on the CPU.
func Strict() Option { return func(m *Machine) { m.strict = true } }

// OnPlan calls report with the placement of each plan that is compiled, before that first runs.
// Several goroutines may call it at once. It must not use the machine.
func OnPlan(report func(*Placement)) Option { return func(m *Machine) { m.onPlan = report } }

// WithPrecision lets devices round the factors of products. The default is true float32.
func WithPrecision(p device.Precision) Option { return func(m *Machine) { m.precision = p } }

// WithDevices makes annotations mean these devices, by their names, ahead of those that [device.Open] finds.
func WithDevices(devices ...device.Device) Option {
	return func(m *Machine) { m.given = append(m.given, devices...) }
}

// StopAtNaN makes a run fail at the first NaN or infinity, before any update,
// with an error that names the node and the line that built it. It costs time.
func StopAtNaN() Option {
	return func(m *Machine) { m.watchFor(nanResult | infiniteResult | nonFiniteInput) }
}

// WithProfile records every kernel and copy of every run.
func WithProfile(p *Profile) Option { return func(m *Machine) { m.profile = p } }
