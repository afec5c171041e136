// The asynchronous and matrix instructions, as the PTX manual defines them. Each takes effect as late as it may.
#include <cstdint>
#include <deque>
#include <vector>

#include "intrinsics.cuh"

namespace emulator {
namespace {

struct Copy {
  char* to;
  const void* from;
};

struct Product {
  bool bfloat16, keep;
  int width;
  float* d;
  const unsigned *a, *b;
  uint64_t descriptor;
};

struct Pending {
  std::deque<Copy> copies;  // one without a destination ends a group
  size_t groups;
  std::vector<Product> products;
} pending[256];

// number is element k of a row of words.
double number(bool bfloat16, unsigned word, int k) { return __uint_as_float(!bfloat16 ? word & 0xffffe000 : k % 2 ? word & 0xffff0000 : word << 16); }

// truncatedSum adds finite numbers as Ampere's tensor cores do: each loses what lies more than 24 bits below the largest one's first bit.
double truncatedSum(const std::vector<double>& addends) {
  double largest = 0, sum = 0;
  for (double x : addends) largest = fmax(largest, fabs(x));
  if (largest == 0) return 0;
  double unit = ldexp(1, ilogb(largest) - 24);
  for (double x : addends) sum += trunc(x / unit) * unit;
  return sum;
}

// multiply does one instruction for a warp, whose lanes lane(i) gives. word(column, i) reads the second factor. Sums are cut toward zero.
template <class Lane, class Word> __attribute__((optimize("O3"), no_sanitize("alignment"))) void multiply(Lane lane, Word word) {
  const Product& p = lane(0);
  int perWord = p.bfloat16 ? 2 : 1, depth = 8 * perWord;
  double b[16][128], sums[128];
  for (int column = 0; column < p.width; column++)
    for (int k = 0; k < depth; k++) b[k][column] = number(p.bfloat16, word(column, k >> p.bfloat16), k);
  for (int row = 0; row < 16; row++) {
    auto each = [&](auto f) {
      for (int t = 0; t < 4; t++) {
        float* d = lane(row % 8 * 4 + t).d + row / 8 * 2;
        for (int column = 0; column < p.width; column += 8) f(d[column / 2], sums[column + 2 * t]), f(d[column / 2 + 1], sums[column + 2 * t + 1]);
      }
    };
    each([&](float d, double& sum) { sum = p.keep ? d : 0; });
    double a[16];
    for (int k = 0; k < depth; k++) {
      int i = k >> p.bfloat16;
      a[k] = number(p.bfloat16, lane(row % 8 * 4 + i % 4).a[i / 4 * 2 + row / 8], k);
    }
    if (faults.truncatedAddends) {
      for (int column = 0; column < p.width; column++) {
        std::vector<double> addends{sums[column]};
        for (int k = 0; k < depth; k++) addends.push_back(a[k] * b[k][column]);
        sums[column] = truncatedSum(addends);
      }
    } else {
      for (int k = 0; k < depth; k++)
        for (int column = 0; column < p.width; column++) sums[column] += a[k] * b[k][column];
    }
    each([&](float& d, double sum) { d = bitsAs<double>(bitsAs<uint64_t>(sum) >> 29 << 29); });
  }
}

// described reads word i of a row of a matrix in shared memory whose depth is contiguous.
unsigned described(uint64_t descriptor, unsigned row, unsigned i) {
  unsigned mode = descriptor >> 62, start = (descriptor & 0x3fff) << 4, groupPitch = (descriptor >> 32 & 0x3fff) << 4, pitch = 256 >> mode;
  if (mode == 0 || start % (8 * pitch) >= pitch) die("a matrix is not swizzled, or does not start where its pattern does");
  unsigned address = start + row / 8 * groupPitch + row % 8 * pitch + 4 * i;
  return *reinterpret_cast<unsigned*>(sharedMemory + (address ^ (address >> 3 & (pitch - 16))));
}

}  // namespace

void copyAsync(unsigned to, const void* from, bool present) {
  if ((to | uintptr_t(from)) % 16) die("an asynchronous copy is not aligned");
  memset(sharedMemory + to, 0xff, 16);
  pending[threadIdx.x].copies.push_back({sharedMemory + to, present ? from : nullptr});
}

void commitCopies() {
  Pending& own = pending[threadIdx.x];
  own.copies.push_back({}), own.groups++;
}

void awaitCopies(size_t groups) {
  for (Pending& own = pending[threadIdx.x]; own.groups > groups; own.copies.pop_front()) {
    auto [to, from] = own.copies.front();
    if (!to) own.groups--;
    else if (from) memcpy(to, from, 16);
    else memset(to, 0, 16);
  }
}

void loadMatrices(unsigned* words, unsigned address) {
  struct Lane {
    unsigned *words, address;
  } own{words, address};
  if (address % 16) die("a row of a matrix is not aligned");
  collective(&own, [](void* const* all) {
    auto lanes = reinterpret_cast<Lane* const*>(all);
    for (int i = 0; i < 32; i++)
      for (int matrix = 0; matrix < 4; matrix++) memcpy(lanes[i]->words + matrix, sharedMemory + lanes[8 * matrix + i / 4]->address + i % 4 * 4, 4);
  });
}

void warpProduct(bool bfloat16, float* d, const unsigned* a, const unsigned* b) {
  Product own{bfloat16, true, 8, d, a, b};
  collective(&own, [](void* const* all) {
    auto lane = [&](int i) -> const Product& { return *static_cast<Product*>(all[i]); };
    multiply(lane, [&](int column, int i) { return lane(4 * column + i % 4).b[i / 4]; });
  });
}

void warpgroupProduct(bool bfloat16, int width, float* d, const unsigned* a, unsigned long long b, bool keep) {
  pending[threadIdx.x].products.push_back({bfloat16, keep, width, d, a, nullptr, b});
}

void awaitWarpgroupProducts() {
  std::vector<Product>& own = pending[threadIdx.x].products;
  collective(&own, [](void* const* all) {
    auto lanes = reinterpret_cast<std::vector<Product>* const*>(all);
    for (size_t n = 0; n < lanes[0]->size(); n++) {
      auto lane = [&](int i) -> const Product& { return (*lanes[i])[n]; };
      multiply(lane, [descriptor = lane(0).descriptor](int column, int i) { return described(descriptor, column ^ faults.wrongWarpgroups, i); });
    }
  });
  own.clear();
}

}  // namespace emulator
