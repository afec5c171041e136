package cuda

import (
	"errors"
	"log/slog"

	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/device/cuda/internal/cudnn"
	"github.com/eddy/eddy/device/cuda/internal/kernels"
	"github.com/eddy/eddy/ir"
)

// convolutions caches cuDNN's plans. A plan is nil for a convolution that cuDNN did not take.
type convolutions struct {
	handle cudnn.Handle // which only plans, and is 0 if cuDNN cannot use this GPU
	plans  map[cudnn.Convolution]*cudnn.Plan
}

// asksCuDNN reports whether a convolution is offered to cuDNN. It is not where eddy's kernels use tensor cores and cuDNN's would not:
// in strict float32 on Hopper, where that peak is 67 TFLOPS against a third of 495; in bfloat16, to which cuDNN cannot
// round float32 tensors; and in TF32 with channels that are no multiple of four, which its fast kernels need.
func (g *gpu) asksCuDNN(r device.Request, c ir.Conv, weight ir.Images) bool {
	switch {
	case g.system.preference == preferCuDNN || r.Result.DType == ir.Float64 || c.Groups > 1:
		return true
	case r.Precision == device.Float32:
		return !g.hasWarpgroups()
	}
	return r.Precision == device.TF32 && weight.N%4 == 0 && weight.C%4 == 0
}

// fromCuDNN returns nil for what is left to eddy's own kernels.
func (g *gpu) fromCuDNN(r device.Request) *cudnn.Plan {
	c, ok := r.Primitive.(ir.Conv)
	if !ok || c.Layout != ir.NHWC {
		return nil
	}
	shapes := kernels.ConvShapes(r)
	key := cudnn.Convolution{
		Find: c.Find, Input: c.Layout.Images(shapes[kernels.Input]), Weight: ir.NCHW.Images(shapes[kernels.Weight]), Output: c.Layout.Images(shapes[kernels.Output]),
		Stride: c.Stride, Padding: c.Padding, Dilation: c.Dilation, Double: r.Result.DType == ir.Float64, TF32: r.Precision != device.Float32,
	}
	if !g.asksCuDNN(r, c, key.Weight) {
		return nil
	}
	library, err := g.system.cudnn()
	if err != nil {
		return nil
	}
	g.compiling.Lock()
	defer g.compiling.Unlock()
	known := &g.convolutions
	err = g.within(func() (err error) {
		if known.plans == nil {
			known.plans = map[cudnn.Convolution]*cudnn.Plan{}
			known.handle, err = library.NewHandle(0)
		}
		if _, asked := known.plans[key]; !asked && known.handle != 0 {
			known.plans[key], err = library.Plan(known.handle, key)
		}
		return err
	})
	if err != nil && !errors.Is(err, cudnn.ErrNoEngine) {
		slog.Warn("cuDNN failed to plan a convolution, so eddy's own kernels run it", "device", g.Name(), "convolution", key, "because", err)
	}
	return known.plans[key]
}

// convolve gives a stream its handle on first use, which is never during a capture.
func (s *stream) convolve(k *kernel, c device.Call) (err error) {
	if s.cudnn == 0 {
		library, _ := s.gpu.system.cudnn()
		if s.cudnn, err = library.NewHandle(s.handle); err != nil {
			return err
		}
	}
	var tensors [3]uintptr
	for i, ref := range k.call.Tensors {
		tensors[i] = ref.Resolve(c, 0)
	}
	return k.convolution.Run(s.cudnn, tensors, k.call.Workspace.Resolve(c, 0))
}
