// Devices, modules and launches, and the controls for tests.
#include <cstdio>
#include <cstring>
#include <map>
#include <string>
#include <vector>

#include "driver.h"

using namespace emulator;

struct CUfunc_st {
  const Kernel* kernel;
  CUcontext context;
  unsigned sharedLimit;
};

struct CUmod_st {
  std::string ptx;
  std::map<std::string, CUfunc_st> functions;
};

std::recursive_mutex emulator::lock;
thread_local CUcontext emulator::current;
thread_local bool emulator::capturing;
Counts emulator::counts;
Faults emulator::faults;

static CUctx_st devices[] = {{9, 0, 132, 227 << 10}, {8, 6, 10, 99 << 10}};

static std::map<std::string, const Kernel*>& kernels() {
  static std::map<std::string, const Kernel*> all;
  return all;
}

Kernel::Kernel(const char* name, size_t paramsSize, unsigned maxThreads, void (*run)(const void*))
    : name(name), paramsSize(paramsSize), maxThreads(maxThreads), run(run) {
  kernels()[name] = this;
}

EXPORT void emulatorCount(Counts* to) {
  std::lock_guard guard(lock);
  *to = counts;
}

EXPORT void emulatorPlant(const Faults* planted) {
  std::lock_guard guard(lock);
  faults = *planted;
}

CUresult cuInit(unsigned flags) { return flags ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS; }
CUresult cuDriverGetVersion(int* version) { return *version = CUDA_VERSION, CUDA_SUCCESS; }
CUresult cuDeviceGetCount(int* count) { return *count = 2, CUDA_SUCCESS; }
CUresult cuDeviceGet(CUdevice* device, int ordinal) { return *device = ordinal, unsigned(ordinal) < 2 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE; }
CUresult cuDeviceGetName(char* name, int length, CUdevice) { return snprintf(name, length, "Emulated GPU"), CUDA_SUCCESS; }
CUresult cuDeviceTotalMem(size_t* bytes, CUdevice) { return *bytes = size_t(4) << 30, CUDA_SUCCESS; }
CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) { return *context = devices + device, CUDA_SUCCESS; }
CUresult cuCtxSetCurrent(CUcontext context) { return current = context, CUDA_SUCCESS; }

CUresult cuGetErrorString(CUresult error, const char** text) {
  *text = error == CUDA_ERROR_OUT_OF_MEMORY             ? "out of memory"
          : error == CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES ? "too many resources requested for launch"
          : error == CUDA_ERROR_LAUNCH_FAILED           ? "unspecified launch failure"
                                                        : "the driver was misused";
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  switch (const CUctx_st& d = devices[device]; attribute) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return *value = d.major, CUDA_SUCCESS;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: return *value = d.minor, CUDA_SUCCESS;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: return *value = d.processors, CUDA_SUCCESS;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: return *value = d.sharedSize, CUDA_SUCCESS;
    default: return CUDA_ERROR_INVALID_VALUE;
  }
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  ENTER;
  auto ptx = static_cast<const char*>(image);
  REQUIRE(!capturing, STREAM_CAPTURE_UNSUPPORTED);
  REQUIRE(strstr(ptx, ".target sm_80") || (current->major == 9 && strstr(ptx, ".target sm_90a")), INVALID_PTX);
  return *module = new CUmod_st{ptx}, CUDA_SUCCESS;
}

// A kernel must be in the module's PTX, with a parameter of the same size, though it is the source that runs.
CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  ENTER;
  REQUIRE(kernels().count(name), NOT_FOUND);
  const Kernel* kernel = kernels()[name];
  REQUIRE(module->ptx.find(std::string(" ") + name + "_param_0[" + std::to_string(kernel->paramsSize) + "]") != std::string::npos, NOT_FOUND);
  return *function = &module->functions.try_emplace(name, CUfunc_st{kernel, current, 48 << 10}).first->second, CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
  ENTER;
  REQUIRE(attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES && value <= current->sharedSize, INVALID_VALUE);
  return function->sharedLimit = value, CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction function, unsigned blocks, unsigned gridY, unsigned gridZ, unsigned threads, unsigned blockY, unsigned blockZ,
                        unsigned sharedSize, CUstream stream, void** params, void** extra) {
  ENTER;
  const Kernel* kernel = function->kernel;
  REQUIRE(function->context == current, INVALID_HANDLE);
  REQUIRE(int(blocks) > 0 && threads > 0 && threads <= kernel->maxThreads && threads % 32 == 0, INVALID_VALUE);
  REQUIRE(gridY == 1 && gridZ == 1 && blockY == 1 && blockZ == 1 && sharedSize <= function->sharedLimit && !extra, INVALID_VALUE);
  REQUIRE(!due(faults.refusedLaunch), LAUNCH_OUT_OF_RESOURCES);
  counts.kernels += !capturing;
  auto bytes = static_cast<const char*>(params[0]);
  return enqueue(stream, [=, copy = std::vector<char>(bytes, bytes + kernel->paramsSize)] {
    return !due(faults.crashedLaunch) && runGrid(*kernel, copy.data(), blocks, threads, sharedSize);
  });
}
