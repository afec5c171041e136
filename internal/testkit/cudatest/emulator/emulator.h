// What the parts of the emulator share. One lock covers it all, so kernels run one at a time.
#pragma once
#include <cstddef>

#define EXPORT extern "C" __attribute__((visibility("default")))

namespace emulator {

// These two are the Go types of the same names.
struct Counts {
  long allocations, pinned, streams, events, graphs, queued, kernels, graphLaunches, convolutions;
};

struct Faults {
  long failedAllocation, refusedLaunch, crashedLaunch;
  bool noBarriers, noEventWaits, wrongWarpgroups, truncatedAddends;
};

extern Counts counts;
extern Faults faults;

// Kernel registers itself when the library loads.
struct Kernel {
  const char* name;
  size_t paramsSize;
  unsigned maxThreads;
  void (*run)(const void* params);

  Kernel(const char* name, size_t paramsSize, unsigned maxThreads, void (*run)(const void*));
};

// runGrid is false if threads wait for others that never come.
bool runGrid(const Kernel& kernel, const void* params, unsigned blocks, unsigned threads, size_t sharedSize);

[[noreturn]] void die(const char* why);

// For kernels.

void barrier();

// collective waits for the whole warp, and calls f once, with each lane's argument.
void collective(void* argument, void (*f)(void* const* lanes));

// sharedMemory is where shared addresses count from.
extern char* sharedMemory;

void copyAsync(unsigned to, const void* from, bool present);
void commitCopies();
void awaitCopies(size_t pending);

void loadMatrices(unsigned* words, unsigned address);
void warpProduct(bool bfloat16, float* d, const unsigned* a, const unsigned* b);
void warpgroupProduct(bool bfloat16, int width, float* d, const unsigned* a, unsigned long long b, bool keep);
void awaitWarpgroupProducts();

}  // namespace emulator
