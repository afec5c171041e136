// A correlation on tensor cores. Pixels meet only those of their own lattice: every stride-th row and column.
//
// A warp owns 4 × 8 pixels of a lattice. Their partners are the rectangle within reach of any of them, cut to the image. The costs
// are part of the product of the two sets of pixels, and a gradient is those costs, with zeros between, times the partners.
// Channels may be taken in any order, so each lane loads four at once from global memory, straight into its fragments.
#include "correlation.cuh"
#include "formats.cuh"

// Pixel is a pixel of the lattice.
struct Pixel {
  int i, j;
};

// Offsets gives each pixel a place within one image of a tensor. Its arithmetic wraps around.
struct Offsets {
  u32 first, down, across;

  INLINE u32 operator()(Pixel at) const { return first + at.i * down + at.j * across; }
};

struct Rectangle {
  int top, left, bottom, right;

  INLINE bool holds(Pixel at) const { return at.i >= top && at.i < bottom && at.j >= left && at.j < right; }
};

struct Tile {
  static constexpr int nowhere = -(1 << 30);  // a row that is within reach of none

  int g = threadIdx.x % 32 / 4, t = threadIdx.x % 4;
  int task, image, reach, channels, partners;
  Pixel corner;
  Rectangle whole, counted, reached;         // the lattice, the own pixels that have costs, and the partners
  Offsets pixels, ownCosts, partnerCosts;  // the cost of a pair lies at the sum of the last two
  u32 reciprocal;                          // of the partners' width
  i64 firstPixel, firstCost;

  INLINE Tile(const Correlation<float>& p) : image(threadIndex() / 32), reach(p.reach), channels(p.image.channels.value) {
    task = take(image, p.tasks);
    corner.j = take(image, p.tiles[1]) * latticeColumns, corner.i = take(image, p.tiles[0]) * latticeRows;
    int x = take(image, p.phases[1]), y = take(image, p.phases[0]), stride = p.stride.value, margin = p.margin;
    int height = p.image.height.value, width = p.image.width.value;
    auto before = [&](int bound, int phase) {
      int count = bound - phase + stride - 1;
      return take(count, p.stride), count;
    };
    auto inset = [&](int by) { return Rectangle{before(by, y), before(by, x), before(height - by, y), before(width - by, x)}; };
    whole = inset(0);
    Rectangle ofA = inset(most(margin, 0)), others = p.ofB ? ofA : whole;
    counted = p.ofB ? whole : ofA;
    reached = {most(corner.i - reach, others.top), most(corner.j - reach, others.left),
               least(corner.i + latticeRows + reach, others.bottom), least(corner.j + latticeColumns + reach, others.right)};
    partners = most(reached.right - reached.left, 0) * most(reached.bottom - reached.top, 0);
    reciprocal = 0x7fffffffu / most(reached.right - reached.left, 1) + 1;

    u32 side = p.side.value, shifts = side * side, costWidth = p.cost.width.value;
    Offsets a{((y - margin) * costWidth + x - margin) * shifts + shifts / 2, stride * costWidth * shifts - side, stride * shifts - 1}, b{0, side, 1};
    pixels = {(u32(y) * width + x) * channels, u32(stride) * width * channels, u32(stride) * channels};
    ownCosts = p.ofB ? b : a, partnerCosts = p.ofB ? a : b;
    firstPixel = i64(image) * height * width * channels, firstCost = i64(image) * p.cost.height.value * costWidth * shifts;
  }

  INLINE Pixel own(int row) const { return {corner.i + row, corner.j + g}; }

  // partner gives the last one for an index past the end.
  INLINE Pixel partner(int index) const {
    index = least(index, partners - 1);
    int row = __umulhi(2 * index, reciprocal);
    return {reached.top + row, reached.left + index - row * (reached.right - reached.left)};
  }

  // meets says whether an own pixel has a cost with the partner of that index.
  INLINE bool meets(int row, int index) const {
    Pixel a = own(row), b = partner(index);
    int firstRow = (counted.holds(a) ? a.i : nowhere) - reach;
    return (index < partners) & within(b.j - (a.j - reach), 2 * reach + 1) & within(b.i - firstRow, 2 * reach + 1);
  }

  INLINE u32 cost(int row, int index) const { return ownCosts(own(row)) + partnerCosts(partner(index)); }
};

template <bool Halved, int N> struct Words {
  u32 high[N], low[N];

  INLINE void set(int i, float x) {
    Halves halves = Halved ? halve(x) : Halves{toTF32(x)};
    high[i] = halves.high, low[i] = halves.low;
  }
};

// multiply adds 32 × 8 by 8 × 32 to the sums. a is by row of the tile and then depth, and b by eight columns and then depth.
template <bool Halved> INLINE void multiply(float (&sums)[32], const float (&a)[4][2], const float (&b)[4][2]) {
  Words<Halved, 4> rows[2];
  Words<Halved, 2> columns[4];
  UNROLLED for (int i = 0; i < 8; i++) rows[i / 4].set(i % 4, a[i / 4 * 2 + i % 2][i % 4 / 2]), columns[i / 2].set(i % 2, b[i / 2][i % 2]);
  if constexpr (Halved) {
    UNROLLED for (int half = 0; half < 2; half++) {
      float latest[16] = {};
      UNROLLED for (int i = 0; i < 4; i++) warpProduct<false>(latest + 4 * i, rows[half].low, columns[i].high);
      UNROLLED for (int i = 0; i < 4; i++) warpProduct<false>(latest + 4 * i, rows[half].high, columns[i].low);
      UNROLLED for (int i = 0; i < 4; i++) warpProduct<false>(latest + 4 * i, rows[half].high, columns[i].high);
      UNROLLED for (int i = 0; i < 16; i++) sums[16 * half + i] += latest[i];
    }
  } else {
    UNROLLED for (int i = 0; i < 8; i++) warpProduct<false>(sums + 4 * i, rows[i / 4].high, columns[i % 4].high);
  }
}

// sumAt finds a lane's sum for a row of the tile, in a block of eight columns, at column 2t + odd.
INLINE float sumAt(const float (&sums)[32], int row, int block, int odd) { return sums[(row / 2 * 4 + block) * 4 + row % 2 * 2 + odd]; }

// A factor that is not finite spoils sums that it has no part in. A lane with a NaN therefore works its results out again, by the definition.
INLINE bool spoilt(const float (&sums)[32]) {
  bool any = false;
  UNROLLED for (int i = 0; i < 32; i++) any |= sums[i] != sums[i];
  return any;
}

// costs gives a warp 32 partners. It leaves the costs of pixels outside the image as they are.
template <bool Halved> INLINE void costs(const Correlation<float>& p) {
  Tile tile(p);
  int first = 32 * tile.task;
  if (tile.image >= p.images || first >= tile.partners) return;
  const float *own[4], *partners[4];
  UNROLLED for (int i = 0; i < 4; i++) {
    own[i] = p.first + tile.firstPixel + (tile.whole.holds(tile.own(i)) ? tile.pixels(tile.own(i)) : 0);
    partners[i] = p.second + tile.firstPixel + tile.pixels(tile.partner(first + 8 * i + tile.g));
  }
  float sums[32] = {};
  ROLLED for (int start = 0; start < tile.channels; start += 16) {
    Vec<float> x[4] = {}, y[4] = {};
    if (int channel = start + 4 * tile.t; channel < tile.channels)
      UNROLLED for (int i = 0; i < 4; i++) x[i] = load<4>(own[i] + channel), y[i] = load<4>(partners[i] + channel);
    UNROLLED for (int half = 0; half < 4; half += 2) {
      float a[4][2], b[4][2];
      UNROLLED for (int i = 0; i < 8; i++) a[i / 2][i % 2] = x[i / 2][half + i % 2], b[i / 2][i % 2] = y[i / 2][half + i % 2];
      multiply<Halved>(sums, a, b);
    }
  }
  float scale = 1.f / tile.channels, *out = p.out + tile.firstCost;
  auto put = [&](int i, auto value) {
    int index = first + i / 8 * 8 + 2 * tile.t + i / 4 % 2;
    if (u32 at = tile.cost(i % 4, index); tile.meets(i % 4, index)) out[at] = value(at);
  };
  if (spoilt(sums)) ROLLED for (int i = 0; i < 32; i++) put(i, [&](u32 at) { return costAt(p, tile.firstCost + at); });
  else UNROLLED for (int i = 0; i < 32; i++) put(i, [&](u32) { return scale * sumAt(sums, i % 4, i / 8, i / 4 % 2); });
}

// gradient gives a warp Blocks times 32 channels. Column g of a block of eight columns b is channel 4g + b.
template <bool Halved, int Blocks> INLINE void gradient(const Correlation<float>& p) {
  Tile tile(p);
  if (tile.image >= p.images) return;
  int first = 32 * Blocks * tile.task;
  const float *costs = p.first + tile.firstCost, *others[Blocks];
  UNROLLED for (int i = 0; i < Blocks; i++) others[i] = p.second + tile.firstPixel + least(first + 32 * i + 4 * tile.g, tile.channels - 4);
  struct Step {
    float costs[4][2];
    Vec<float> channels[Blocks][2];
  } next;
  auto fetch = [&](int start) {
    UNROLLED for (int k = 0; k < 2; k++) {
      int index = start + 4 * k + tile.t;
      UNROLLED for (int i = 0; i < 4; i++) next.costs[i][k] = tile.meets(i, index) ? costs[tile.cost(i, index)] : 0;
      UNROLLED for (int i = 0; i < Blocks; i++) next.channels[i][k] = load<4>(others[i] + tile.pixels(tile.partner(index)));
    }
  };
  float sums[Blocks][32] = {};
  if (tile.partners > 0) fetch(0);
  ROLLED for (int start = 0; start < tile.partners; start += 8) {
    Step step = next;
    fetch(start + 8);
    UNROLLED for (int block = 0; block < Blocks; block++) {
      float b[4][2];
      UNROLLED for (int i = 0; i < 8; i++) b[i / 2][i % 2] = step.channels[block][i % 2][i / 2];
      multiply<Halved>(sums[block], step.costs, b);
    }
  }
  float scale = 1.f / tile.channels;
  auto put = [&](int i, auto write) {
    int channel = first + i / 8 * 32 + 8 * tile.t + i / 4 % 2 * 4;
    if (tile.whole.holds(tile.own(i % 4)) && channel < tile.channels) write(tile.firstPixel + tile.pixels(tile.own(i % 4)) + channel);
  };
  if (spoilt(sums[0]) || spoilt(sums[Blocks - 1])) {
    ROLLED for (int i = 0; i < 32 * Blocks; i++) put(i / 4, [&](i64 at) { p.out[at + i % 4] = gradientAt(p, at + i % 4); });
    return;
  }
  UNROLLED for (int i = 0; i < 8 * Blocks; i++) {
    Vec<float> quad;
    UNROLLED for (int b = 0; b < 4; b++) quad[b] = scale * sumAt(sums[i / 8], i % 4, b, i / 4 % 2);
    put(i, [&](i64 at) { store(p.out + at, quad); });
  }
}

#define CORRELATION_KERNELS(precision, halved) \
  BOUNDED_KERNEL(tiled_costs_##precision, Correlation<float>, latticeThreads, 3, costs<halved>) \
  BOUNDED_KERNEL(tiled_cost_gradient1_##precision, Correlation<float>, latticeThreads, 3, gradient<halved, 1>) \
  BOUNDED_KERNEL(tiled_cost_gradient2_##precision, Correlation<float>, latticeThreads, 2, gradient<halved, 2>)

CORRELATION_KERNELS(float32, true)
CORRELATION_KERNELS(tf32, false)
