package cuda

import (
	"fmt"

	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/device/cuda/internal/cudnn"
	"github.com/eddy/eddy/device/cuda/internal/driver"
	"github.com/eddy/eddy/device/cuda/internal/kernels"
	"github.com/eddy/eddy/ir"
)

// kernel is a plan whose functions are loaded, perhaps with a call to cuDNN among them.
type kernel struct {
	kernels.Plan
	functions   []driver.Function
	convolution *cudnn.Plan
	call        kernels.LibraryCall
}

func (k *kernel) Needs() (scratch int, table []byte) { return k.Scratch, k.Table }

func (g *gpu) Compile(r device.Request) (device.Kernel, error) {
	if r.Precision > device.BFloat16 {
		return nil, fmt.Errorf("there is no %v", r.Precision)
	}
	k := new(kernel)
	k.convolution = g.fromCuDNN(r)
	if k.convolution != nil {
		k.Plan, k.call = kernels.AroundLibrary(r, k.convolution.Workspace)
		return k, g.load(k)
	}
	target := kernels.Target{Processors: int(g.processors)}
	switch r.Primitive.(type) {
	case ir.Conv, ir.MatMul:
		target.Warpgroups = r.Result.DType == ir.Float32 && g.warpgroups[r.Precision]()
	}
	return g.compileOwn(r, target)
}

func (g *gpu) compileOwn(r device.Request, target kernels.Target) (device.Kernel, error) {
	plan, err := kernels.Compile(r, target)
	if err != nil {
		return nil, err
	}
	k := &kernel{Plan: plan}
	return k, g.load(k)
}

// defaultSharedMemory is what a kernel may use without asking.
const defaultSharedMemory = 48 << 10

func (g *gpu) load(k *kernel) error {
	g.compiling.Lock()
	defer g.compiling.Unlock()
	k.functions = make([]driver.Function, len(k.Launches))
	return g.within(func() error {
		for i, l := range k.Launches {
			module, err := g.module(l.Module)
			if err == nil {
				err = g.Check("finding the kernel "+l.Name, g.Function(&k.functions[i], module, l.Name))
			}
			if err == nil && l.Shared > defaultSharedMemory {
				err = g.Check("giving shared memory to "+l.Name, g.SetFunctionAttribute(k.functions[i], driver.SharedMemoryLimit, g.sharedMemory))
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func (g *gpu) module(name string) (driver.Module, error) {
	module, loaded := g.modules[name]
	if loaded {
		return module, nil
	}
	ptx, err := kernels.PTX(name)
	if err == nil {
		err = g.Check("compiling the module "+name, g.LoadModule(&module, ptx))
	}
	if err == nil {
		g.modules[name] = module
	}
	return module, err
}
