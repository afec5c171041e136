// What the driver's functions share.
#pragma once
#pragma GCC visibility push(default)
#include <cuda.h>
#pragma GCC visibility pop

#include <functional>
#include <mutex>

#include "emulator.h"

struct CUctx_st {
  int major, minor, processors, sharedSize;
};

namespace emulator {

extern std::recursive_mutex lock;
extern thread_local CUcontext current;
extern thread_local bool capturing;

// due counts a planted fault down.
inline bool due(long& countdown) { return countdown > 0 && --countdown == 0; }

// Work is false if it crashes.
typedef std::function<bool()> Work;

CUresult enqueue(CUstream stream, Work work);
void runAllStreams();

}  // namespace emulator

#define REQUIRE(condition, error) \
  if (!(condition)) return CUDA_ERROR_##error

// Most functions start with this.
#define ENTER \
  std::lock_guard<std::recursive_mutex> guard(emulator::lock); \
  REQUIRE(emulator::current, INVALID_CONTEXT)
