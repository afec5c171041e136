// Package driver binds NVIDIA's driver API. A test checks every function and constant here against cuda.h.
package driver

import (
	"cmp"
	"fmt"
	"runtime"
	"unsafe"

	"github.com/eddy/eddy/internal/dl"
)

// The driver's handles.
type (
	Context    uintptr
	Module     uintptr
	Function   uintptr
	Stream     uintptr
	Event      uintptr
	Graph      uintptr
	Executable uintptr
)

// Result is what every function returns.
type Result int32

// Each constant's comment is its name in the header.
const (
	Success = 0 // CUDA_SUCCESS

	Processors   = 16 // CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT
	Major        = 75 // CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR
	Minor        = 76 // CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR
	SharedMemory = 97 // CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN

	SharedMemoryLimit = 8 // CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
	Mapped            = 2 // CU_MEMHOSTALLOC_DEVICEMAP
	NonBlocking       = 1 // CU_STREAM_NON_BLOCKING
	Untimed           = 2 // CU_EVENT_DISABLE_TIMING
	ThreadLocal       = 1 // CU_STREAM_CAPTURE_MODE_THREAD_LOCAL
)

// API is the loaded driver.
type API struct {
	Init            func(flags uint32) Result                          `c:"cuInit"`
	Version         func(*int32) Result                                `c:"cuDriverGetVersion"`
	ErrorString     func(Result, **byte) Result                        `c:"cuGetErrorString"`
	DeviceCount     func(*int32) Result                                `c:"cuDeviceGetCount"`
	Device          func(device *int32, ordinal int32) Result          `c:"cuDeviceGet"`
	DeviceName      func(name *byte, room, device int32) Result        `c:"cuDeviceGetName"`
	DeviceMemory    func(bytes *int, device int32) Result              `c:"cuDeviceTotalMem_v2"`
	DeviceAttribute func(value *int32, attribute, device int32) Result `c:"cuDeviceGetAttribute"`
	RetainContext   func(context *Context, device int32) Result        `c:"cuDevicePrimaryCtxRetain"`
	SetContext      func(Context) Result                               `c:"cuCtxSetCurrent"`

	Alloc      func(address *unsafe.Pointer, bytes int) Result               `c:"cuMemAlloc_v2"`
	Free       func(unsafe.Pointer) Result                                   `c:"cuMemFree_v2"`
	AllocHost  func(address *unsafe.Pointer, bytes int, flags uint32) Result `c:"cuMemHostAlloc"`
	FreeHost   func(unsafe.Pointer) Result                                   `c:"cuMemFreeHost"`
	CopyToGPU  func(to, from unsafe.Pointer, bytes int, s Stream) Result     `c:"cuMemcpyHtoDAsync_v2"`
	CopyToHost func(to, from unsafe.Pointer, bytes int, s Stream) Result     `c:"cuMemcpyDtoHAsync_v2"`

	LoadModule           func(m *Module, ptx string) Result              `c:"cuModuleLoadData"`
	Function             func(f *Function, m Module, name string) Result `c:"cuModuleGetFunction"`
	SetFunctionAttribute func(f Function, attribute, value int32) Result `c:"cuFuncSetAttribute"`

	Launch func(f Function, gridX, gridY, gridZ, blockX, blockY, blockZ, shared uint32, s Stream, params, extra *unsafe.Pointer) Result `c:"cuLaunchKernel"`

	NewStream     func(s *Stream, flags uint32) Result         `c:"cuStreamCreate"`
	DestroyStream func(Stream) Result                          `c:"cuStreamDestroy_v2"`
	WaitForStream func(Stream) Result                          `c:"cuStreamSynchronize"`
	Await         func(s Stream, e Event, flags uint32) Result `c:"cuStreamWaitEvent"`
	NewEvent      func(e *Event, flags uint32) Result          `c:"cuEventCreate"`
	DestroyEvent  func(Event) Result                           `c:"cuEventDestroy_v2"`
	Record        func(Event, Stream) Result                   `c:"cuEventRecord"`
	WaitForEvent  func(Event) Result                           `c:"cuEventSynchronize"`

	BeginCapture      func(s Stream, mode int32) Result                 `c:"cuStreamBeginCapture_v2"`
	EndCapture        func(Stream, *Graph) Result                       `c:"cuStreamEndCapture"`
	DestroyGraph      func(Graph) Result                                `c:"cuGraphDestroy"`
	Instantiate       func(e *Executable, g Graph, flags uint64) Result `c:"cuGraphInstantiateWithFlags"`
	LaunchGraph       func(Executable, Stream) Result                   `c:"cuGraphLaunch"`
	DestroyExecutable func(Executable) Result                           `c:"cuGraphExecDestroy"`
}

// Load opens the driver at a path, or else where the system keeps it, and starts it.
func Load(path string) (*API, error) {
	api := new(API)
	library, err := dl.Open(cmp.Or(path, "libcuda.so.1"))
	if err == nil {
		err = library.Bind(api)
	}
	if err != nil {
		return nil, fmt.Errorf("NVIDIA's driver did not load: %w", err)
	}
	return api, api.Check("starting "+library.Path, api.Init(0))
}

// Check turns the result of doing something into an error.
func (a *API) Check(doing string, r Result) error {
	if r == Success {
		return nil
	}
	var text *byte
	var length int
	a.ErrorString(r, &text)
	for text != nil && *(*byte)(unsafe.Add(unsafe.Pointer(text), length)) != 0 {
		length++
	}
	return fmt.Errorf("%s: %s (CUDA error %d)", doing, unsafe.String(text, length), r)
}

// Within calls f on one thread, on which the context is current.
func (a *API) Within(c Context, f func() error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := a.Check("choosing the GPU", a.SetContext(c)); err != nil {
		return err
	}
	return f()
}
