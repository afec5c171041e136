package ort

import (
	"errors"
	"reflect"
	"strconv"
	"unsafe"

	"github.com/eddy/eddy/internal/dl"
)

// handle points at one of the runtime's opaque objects.
type handle uintptr

// status is 0 for success.
type status uintptr

// base is OrtApiBase.
//
//nolint:staticcheck // the header's names
type base struct {
	GetApi           func(version uint32) unsafe.Pointer `at:"0"`
	GetVersionString func() string                       `at:"1"`
}

// api is the functions of OrtApi that are used, each under its name and place in onnxruntime_c_api.h.
//
//nolint:staticcheck // the header's names
type api struct {
	GetErrorMessage func(status) string `at:"2"`
	ReleaseStatus   func(status)        `at:"93"`

	CreateThreadingOptions         func(*handle) status                                             `at:"121"`
	SetGlobalSpinControl           func(options handle, allow int32) status                         `at:"149"`
	ReleaseThreadingOptions        func(handle)                                                     `at:"122"`
	CreateEnvWithGlobalThreadPools func(level int32, id string, options handle, env *handle) status `at:"119"`
	DisableTelemetryEvents         func(env handle) status                                          `at:"6"`
	CreateCpuMemoryInfo            func(allocator, memory int32, info *handle) status               `at:"69"`
	GetAvailableProviders          func(names ***byte, count *int32) status                         `at:"125"`
	ReleaseAvailableProviders      func(names **byte, count int32) status                           `at:"126"`

	CreateSessionOptions     func(*handle) status                                                      `at:"10"`
	DisablePerSessionThreads func(options handle) status                                               `at:"120"`
	AddSessionConfigEntry    func(options handle, key, value string) status                            `at:"130"`
	ReleaseSessionOptions    func(handle)                                                              `at:"100"`
	CreateSessionFromArray   func(env handle, file []byte, size int, options handle, s *handle) status `at:"8"`
	ReleaseSession           func(handle)                                                              `at:"95"`

	CreateTensorWithDataAsOrtValue func(info handle, data []byte, size int, shape []int64, rank int, element int32, v *handle) status                      `at:"49"`
	Run                            func(s, options handle, inNames []*byte, in []handle, inCount int, outNames []*byte, outCount int, out []handle) status `at:"9"`
	ReleaseValue                   func(handle)                                                                                                            `at:"96"`

	SessionOptionsAppendExecutionProvider         func(options handle, name string, keys, values []*byte, count int) status `at:"216"`
	SessionOptionsAppendExecutionProvider_VitisAI configure                                                                 `at:"276"`

	CreateCANNProviderOptions                  func(*handle) status             `at:"221"`
	UpdateCANNProviderOptions                  configure                        `at:"222"`
	SessionOptionsAppendExecutionProvider_CANN func(options, own handle) status `at:"220"`
	ReleaseCANNProviderOptions                 func(handle)                     `at:"224"`

	CreateTensorRTProviderOptions                     func(*handle) status             `at:"171"`
	UpdateTensorRTProviderOptions                     configure                        `at:"172"`
	SessionOptionsAppendExecutionProvider_TensorRT_V2 func(options, own handle) status `at:"170"`
	ReleaseTensorRTProviderOptions                    func(handle)                     `at:"174"`
}

// pluginAPI is the functions that came with [pluginVersion].
//
//nolint:staticcheck // the header's names
type pluginAPI struct {
	RegisterExecutionProviderLibrary         func(env handle, name string, path unsafe.Pointer) status                                            `at:"301"`
	GetEpDevices                             func(env handle, devices **handle, count *int) status                                                `at:"303"`
	EpDevice_EpName                          func(device handle) string                                                                           `at:"312"`
	EpDevice_Device                          func(device handle) handle                                                                           `at:"316"`
	HardwareDevice_Type                      func(hardware handle) int32                                                                          `at:"307"`
	SessionOptionsAppendExecutionProvider_V2 func(options, env handle, devices []handle, deviceCount int, keys, values []*byte, count int) status `at:"304"`
}

type configure = func(options handle, keys, values []*byte, count int) status

// The header's constants.
const (
	logFatal        = 4 // ORT_LOGGING_LEVEL_FATAL: errors are returned, and so not printed too
	deviceAllocator = 0 // OrtDeviceAllocator
	defaultMemory   = 0 // OrtMemTypeDefault

	noFallbackKey = "session.disable_cpu_ep_fallback"
)

// bind fills a struct of functions from a C table of them.
func bind(functions any, table unsafe.Pointer) {
	for field, value := range reflect.ValueOf(functions).Elem().Fields() {
		at, _ := strconv.Atoi(field.Tag.Get("at"))
		dl.BindAddress(value.Addr().Interface(), unsafe.Slice((*uintptr)(table), at+1)[at])
	}
}

// check turns a status into an error, and frees it.
func (a *api) check(s status) error {
	if s == 0 {
		return nil
	}
	defer a.ReleaseStatus(s)
	return errors.New(a.GetErrorMessage(s))
}

func cStrings(texts []string) []*byte {
	pointers := make([]*byte, len(texts))
	for i, text := range texts {
		pointers[i] = &append([]byte(text), 0)[0]
	}
	return pointers
}
