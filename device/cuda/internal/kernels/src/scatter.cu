// Gather and Warp, whose transposes add into places that only the data knows.
//
// Such sums are taken in integers, whose order does not matter. A first pass finds the largest exponent that reaches
// each cell, a second adds the terms in fixed point below that exponent, and settle rounds the totals once.
#include "common.cuh"

constexpr int notFinite = 0x7ff, positive = 1, negative = 2;

template <class T> constexpr int wordsOf = sizeof(T) / 4;

INLINE double timesPowerOfTwo(double x, int n) {
  return x * __longlong_as_double(i64(1023 + n / 2) << 52) * __longlong_as_double(i64(1023 + n - n / 2) << 52);
}

template <class T> INLINE void add(const Sums<T>& sums, i64 cell, double term) {
  if (term == 0) return;
  int exponent = __double_as_longlong(term) >> 52 & 0x7ff;
  if (sums.measuring) {
    atomicMax(sums.exponents + cell, exponent);
    return;
  }
  u64* words = sums.words + cell * wordsOf<T>;
  if (int largest = sums.exponents[cell]; largest != notFinite) {
    double scaled = timesPowerOfTwo(term, sums.bits + 1022 - largest), whole = rint(scaled);
    atomicAdd(words, u64(i64(whole)));
    if (wordsOf<T> == 2) atomicAdd(words + 1, u64(i64(rint(timesPowerOfTwo(scaled - whole, sums.bits)))));
  } else if (exponent == notFinite) {
    atomicOr(words, u64(term > 0 ? positive : term < 0 ? negative : positive | negative));
  }
}

template <class T> INLINE void settle(const Sums<T>& p) {
  i64 cell = threadIndex();
  if (cell >= p.count) return;
  const u64* words = p.words + cell * wordsOf<T>;
  double total = i64(words[0]);
  if (wordsOf<T> == 2) total += timesPowerOfTwo(i64(words[1]), -p.bits);
  if (int largest = p.exponents[cell]; largest != notFinite) p.out[cell] = timesPowerOfTwo(total, largest - 1022 - p.bits);
  else p.out[cell] = words[0] == positive ? infinity() : words[0] == negative ? -infinity() : notANumber();
}

template <class T> INLINE void gather(const Gather<T>& p) {
  i64 i = threadIndex(), at[2];
  if (i >= p.count) return;
  locate(p.nest, i, at);
  i64 place = p.index[at[1]];
  if (!within(place, p.length)) return refuse(p.fault, outOfRange, place, p.length);
  if (p.sums.words) add(p.sums, at[0] + place * p.stride, p.in[i]);
  else p.sums.out[i] = p.in[at[0] + place * p.stride];
}

// Pair is the two cells around a position on one axis, and their weights in a linear interpolation differentiated order times.
struct Pair {
  i64 cell = -2;
  double weights[2] = {};

  INLINE Pair(double position, i64 length, int order, bool border) {
    double last = length - 1;
    if (border && order == 0) position = least(most(position, 0.0), last);
    else if (border ? position <= 0 || position >= last : position < -1 || position >= last + 1) return;
    double before = floor(position);
    cell = before;
    weights[0] = order == 0 ? 1 - (position - before) : order == 1 ? -1 : 0;
    weights[1] = order == 0 ? position - before : order == 1 ? 1 : 0;
  }
};

// Taps is the four pixels that one pixel samples, as offsets of their first channels; -1 is outside the image.
template <class T> struct Taps {
  i64 at[4] = {-1, -1, -1, -1};
  T weights[4] = {};

  INLINE Taps(const Warp<T>& p, i64 pixel, int orderU, int orderV) {
    Vec<T, 2> flow = load<2>(p.flow + 2 * pixel);
    i64 width = p.width.value, height = p.height.value;
    double u = double(take(pixel, p.width)) + flow[0], v = double(take(pixel, p.height)) + flow[1];
    i64 image = pixel * height * width;
    if (u != u || v != v) {
      at[0] = image * p.channels, weights[0] = notANumber();
      return;
    }
    Pair across(u, width, orderU, p.border), down(v, height, orderV, p.border);
    UNROLLED for (int i = 0; i < 4; i++) {
      i64 x = across.cell + i % 2, y = down.cell + i / 2;
      if (within(x, width) && within(y, height)) at[i] = (image + y * width + x) * p.channels, weights[i] = down.weights[i / 2] * across.weights[i % 2];
    }
  }

  template <int N> INLINE Vec<T, N> sample(const T* channels) const {
    Vec<T, N> sums = {};
    UNROLLED for (int tap = 0; tap < 4; tap++) {
      Vec<T, N> x = at[tap] < 0 ? Vec<T, N>{} : load<N>(channels + at[tap]);
      UNROLLED for (int i = 0; i < N; i++) sums[i] += weights[tap] * x[i];
    }
    return sums;
  }
};

template <int N, class T> INLINE void warp(const Warp<T>& p) {
  i64 pixel = threadIndex(), channel = take(pixel, p.threads) * N;
  if (pixel < p.pixels) store(p.sums.out + threadIndex() * N, Taps<T>(p, pixel, p.order[0], p.order[1]).template sample<N>(p.image + channel));
}

// Neighbouring threads take neighbouring channels, so that their atomics share sectors.
template <class T> INLINE void warpImage(const Warp<T>& p) {
  i64 pixel = threadIndex(), first = take(pixel, p.threads);
  if (pixel >= p.pixels) return;
  Taps<T> taps(p, pixel, p.order[0], p.order[1]);
  ROLLED for (i64 channel = first; channel < p.channels; channel += p.threads.value) {
    T gradient = p.gradient[pixel * p.channels + channel];
    UNROLLED for (int tap = 0; tap < 4; tap++)
      if (taps.at[tap] >= 0) add(p.sums, taps.at[tap] + channel, taps.weights[tap] * gradient);
  }
}

// A pixel's threads are a power of two, within a warp.
template <int N, class T> INLINE void warpFlow(const Warp<T>& p) {
  i64 pixel = threadIndex(), first = take(pixel, p.threads);
  Vec<T, 2> sums = {};
  if (pixel < p.pixels) {
    Taps<T> byU(p, pixel, p.order[0] + 1, p.order[1]), byV(p, pixel, p.order[0], p.order[1] + 1);
    ROLLED for (i64 channel = first * N; channel < p.channels; channel += p.threads.value * N) {
      Vec<T, N> gradient = load<N>(p.gradient + pixel * p.channels + channel);
      Vec<T, N> u = byU.template sample<N>(p.image + channel), v = byV.template sample<N>(p.image + channel);
      UNROLLED for (int i = 0; i < N; i++) sums[0] += gradient[i] * u[i], sums[1] += gradient[i] * v[i];
    }
  }
  ROLLED for (int distance = p.threads.value / 2; distance > 0; distance /= 2)
    UNROLLED for (int i = 0; i < 2; i++) sums[i] += __shfl_xor_sync(~0u, sums[i], distance);
  if (pixel < p.pixels && first == 0) store(p.sums.out + 2 * pixel, sums);
}

FLOAT_KERNELS(settle, Sums, settle)
FLOAT_KERNELS(gather, Gather, gather)
CHANNEL_KERNELS(warp, Warp, warp)
FLOAT_KERNELS(warp_image, Warp, warpImage)
CHANNEL_KERNELS(warp_flow, Warp, warpFlow)
