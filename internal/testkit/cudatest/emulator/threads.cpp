// Runs a block's threads on fibers. A thread that never waits hands its fiber to the next, so kernels without barriers never switch.
#include <sys/mman.h>

#include <cstdio>
#include <cstdlib>
#include <vector>

#include "intrinsics.cuh"

Coordinate threadIdx, blockIdx, blockDim, gridDim;
char* sharedBytes;

// Saves the registers that calls preserve, and the stack pointer in *from, and resumes from the stack to.
extern "C" void switchStacks(void** from, void* to);
asm(R"(
  .pushsection .text
switchStacks:
  push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15
  mov %rsp, (%rdi)
  mov %rsi, %rsp
  pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp
  pop %rax
  jmp *%rax
  .popsection
)");

namespace emulator {
namespace {

constexpr size_t mostThreads = 256, stackSize = (64 << 10) + 192, sharedCapacity = 256 << 10;

char* reserve(size_t size, size_t guard) {
  auto memory = static_cast<char*>(mmap(nullptr, size + guard, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  mprotect(memory + size, guard, PROT_NONE);
  return memory;
}

char* const stacks = reserve(mostThreads * stackSize, 0);

const Kernel* kernel;
const void* params;
void *scheduler, *suspended[mostThreads], *arguments[mostThreads];
unsigned started, finished, atBarrier, atCollective[mostThreads / 32];
bool backwards;
std::vector<unsigned> ready;  // the last runs next

// inOrder gives the i-th thread to run. Every other block takes them backwards.
unsigned inOrder(unsigned i) { return backwards ? blockDim.x - 1 - i : i; }

void suspend() { switchStacks(&suspended[threadIdx.x], scheduler); }

void fiber() {
  while (ready.empty() && started < blockDim.x) {
    threadIdx.x = inOrder(started++);
    kernel->run(params);
    finished++;
  }
  void* unused;
  switchStacks(&unused, scheduler);
}

bool runBlock() {
  started = finished = atBarrier = 0;
  memset(atCollective, 0, sizeof atCollective);
  for (size_t fibers = 0; !ready.empty() || started < blockDim.x;) {
    if (ready.empty()) {
      auto top = reinterpret_cast<void**>(stacks + ++fibers * stackSize);
      top[-1] = nullptr, top[-2] = reinterpret_cast<void*>(fiber);
      switchStacks(&scheduler, top - 8);
    } else {
      threadIdx.x = ready.back();
      ready.pop_back();
      switchStacks(&scheduler, suspended[threadIdx.x]);
    }
  }
  return finished == blockDim.x;
}

}  // namespace

char* sharedMemory = reserve(sharedCapacity, sharedCapacity);

void die(const char* why) {
  fprintf(stderr, "CUDA emulator: %s (last kernel: %s)\n", why, kernel ? kernel->name : "none");
  _Exit(1);
}

bool runGrid(const Kernel& k, const void* p, unsigned blocks, unsigned threads, size_t sharedSize) {
  kernel = &k, params = p, gridDim.x = blocks, blockDim.x = threads;
  if (sharedSize % 1024 == 0 && sharedSize > 32 << 10) sharedSize += 32;  // a kernel that wants more alignment has to see to it
  sharedSize = (sharedSize + 31) / 32 * 32;
  sharedBytes = sharedMemory + sharedCapacity - sharedSize;
  for (blockIdx.x = 0; blockIdx.x < blocks; blockIdx.x++) {
    memset(sharedBytes, 0xff, sharedSize);
    backwards = !backwards;
    if (!runBlock()) return false;
  }
  return true;
}

void barrier() {
  if (faults.noBarriers) return;
  if (++atBarrier == blockDim.x) {
    atBarrier = 0;
    for (unsigned i = blockDim.x; i-- > 0;) ready.push_back(inOrder(i));
  }
  suspend();
}

void collective(void* argument, void (*f)(void* const*)) {
  unsigned warp = threadIdx.x / 32;
  arguments[threadIdx.x] = argument;
  if (++atCollective[warp] < 32) return suspend();
  atCollective[warp] = 0;
  f(arguments + 32 * warp);
  for (unsigned lane = 32 * warp; lane < 32 * warp + 32; lane++)
    if (lane != threadIdx.x) ready.push_back(lane);
}

}  // namespace emulator
