// Memory starts as NaNs, and ends as close before a page that may not be touched as its alignment allows.
#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "driver.h"

using namespace emulator;

namespace {

constexpr size_t alignment = 256, page = 4096, capacity = size_t(4) << 30;

size_t roundUp(size_t n, size_t unit) { return (n + unit - 1) / unit * unit; }

struct Heap {
  long& count;
  std::map<char*, size_t> sizes;

  CUresult allocate(char*& memory, size_t size) {
    REQUIRE(!capturing, STREAM_CAPTURE_UNSUPPORTED);
    REQUIRE(size > 0, INVALID_VALUE);
    REQUIRE(size <= capacity && !due(faults.failedAllocation), OUT_OF_MEMORY);
    size_t usable = roundUp(size, page);
    char* start = static_cast<char*>(mmap(nullptr, usable + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) + page;
    REQUIRE(mprotect(start, usable, PROT_READ | PROT_WRITE) == 0, OUT_OF_MEMORY);
    memset(start, 0xff, &count == &counts.pinned ? page : usable);  // most of a staging area is never used
    memset(start + usable - page, 0xff, page);
    memory = start + usable - roundUp(size, alignment);
    return sizes[memory] = size, count++, CUDA_SUCCESS;
  }

  CUresult release(char* memory) {
    REQUIRE(!capturing, STREAM_CAPTURE_UNSUPPORTED);
    REQUIRE(sizes.count(memory), INVALID_VALUE);
    runAllStreams();
    size_t size = sizes[memory], usable = roundUp(size, page);
    char *end = memory + roundUp(size, alignment), *start = end - usable;
    auto written = [](char c) { return c != '\xff'; };
    if (std::any_of(start, memory, written) || std::any_of(memory + size, end, written)) die("something wrote beside an allocation");
    munmap(start - page, usable + 2 * page);
    return sizes.erase(memory), count--, CUDA_SUCCESS;
  }

  bool holds(const void* at, size_t size) const {
    auto memory = static_cast<char*>(const_cast<void*>(at));
    auto after = sizes.upper_bound(memory);
    return after != sizes.begin() && memory + size <= std::prev(after)->first + std::prev(after)->second;
  }
} device{counts.allocations}, pinned{counts.pinned};

CUresult copy(void* to, const Heap& toHeap, const void* from, const Heap& fromHeap, size_t size, CUstream stream) {
  ENTER;
  REQUIRE(toHeap.holds(to, size) && fromHeap.holds(from, size), INVALID_VALUE);
  return enqueue(stream, [=] { return memcpy(to, from, size), true; });
}

}  // namespace

CUresult cuMemAlloc(CUdeviceptr* memory, size_t size) {
  ENTER;
  return device.allocate(*reinterpret_cast<char**>(memory), size);
}

CUresult cuMemFree(CUdeviceptr memory) {
  ENTER;
  return device.release(reinterpret_cast<char*>(memory));
}

CUresult cuMemHostAlloc(void** memory, size_t size, unsigned) {
  ENTER;
  return pinned.allocate(*reinterpret_cast<char**>(memory), size);
}

CUresult cuMemFreeHost(void* memory) {
  ENTER;
  return pinned.release(static_cast<char*>(memory));
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t size, CUstream stream) {
  return copy(reinterpret_cast<void*>(to), device, from, pinned, size, stream);
}

CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, size_t size, CUstream stream) {
  return copy(to, pinned, reinterpret_cast<void*>(from), device, size, stream);
}
