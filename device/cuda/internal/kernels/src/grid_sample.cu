// GridSample and its two gradients. K is the number of taps along each axis: 4 for bicubic sampling, and else 2.
#include "sums.cuh"

// pad moves a position into the image as the padding says, and returns the derivative of that move.
INLINE double pad(double& position, const SampleAxis& axis, int padding) {
  double slope = 1, last = axis.length - 1;
  if (padding == outsideZeros) return slope;
  if (padding == outsideReflection && axis.span > 0) {
    double distance = fabs(position - axis.low), period = 2 * axis.span;
    if (position < axis.low) slope = -1;
    if (distance >= period) distance = fmod(distance, period);
    if (distance >= axis.span) {
      distance = period - distance;
      slope = -slope;
    }
    position = axis.low + distance;
  }
  if (position <= 0 || position >= last) slope = 0;
  position = least(most(position, 0.0), last);
  return slope;
}

// AxisTaps is the pixels that a sample reads along one axis, with weights that are differentiated order times. A cell of -1 is outside, or has no weight.
template <int K, class T> struct AxisTaps {
  int cells[K];
  T weights[K];

  INLINE void set(int tap, double cell, double weight, const SampleAxis& axis) {
    cells[tap] = cell >= 0 && cell < axis.length && weight != 0 ? int(cell) : -1;
    weights[tap] = weight;
  }

  INLINE void fill(const GridSample<T>& p, const SampleAxis& axis, double position, int order) {
    if constexpr (K == 4) {
      UNROLLED for (int tap = 0; tap < K; tap++) set(tap, -1, 0, axis);
      if (p.padding == outsideZeros && (position < -2 || position >= axis.length + 1)) return;
      if (p.padding == outsideBorder && (position < -1 || position >= axis.length)) return set(0, position < 0 ? 0 : axis.length - 1, order == 0, axis);
      if (fabs(position) > 0x7fffffff) position = fmod(position, most(2 * axis.span, 1.0));
      double before = floor(position), fraction = position - before, factor = 1;
      ROLLED for (int i = 0; i < order; i++) factor *= axis.scale;
      UNROLLED for (int tap = 0; tap < K; tap++) {
        const double* c = p.cubicWeights + (least(order, 4) * K + tap) * 4;
        double cell = before + tap - 1;
        pad(cell, axis, p.padding);
        set(tap, cell, factor * (((c[3] * fraction + c[2]) * fraction + c[1]) * fraction + c[0]), axis);
      }
    } else {
      // The nearest pixel is a linear interpolation at the rounded position, which does not move.
      double speed = pad(position, axis, p.padding) * (p.nearest ? 0 : axis.scale);
      position = p.nearest ? rint(position) : position;
      double before = floor(position);
      set(0, before, order == 0 ? 1 - (position - before) : order == 1 ? -speed : 0, axis);
      set(1, before + 1, order == 0 ? position - before : order == 1 ? speed : 0, axis);
    }
  }
};

// Taps is all the pixels that one pixel of the output reads.
template <int K, class T> struct Taps {
  AxisTaps<K, T> cols, rows;
  i64 image; // the number of the image's first row

  INLINE Taps(const GridSample<T>& p, i64 pixel, int orderU, int orderV) {
    Vec<T, 2> coordinates = load<2>(p.grid + 2 * pixel);
    double u = p.across.scale * coordinates[0] + (p.across.offset + p.across.step * take(pixel, p.width));
    double v = p.down.scale * coordinates[1] + (p.down.offset + p.down.step * take(pixel, p.height));
    image = pixel * p.down.length;
    bool isUndefined = u != u || v != v || (p.padding == outsideReflection && (u * 0 != 0 || v * 0 != 0));
    cols.fill(p, p.across, isUndefined ? 0 : u, orderU);
    rows.fill(p, p.down, isUndefined ? 0 : v, orderV);
    if (isUndefined) {
      UNROLLED for (int tap = 0; tap < K; tap++) {
        cols.set(tap, -tap, notANumber(), p.across);
        rows.set(tap, -tap, notANumber(), p.down);
      }
    }
  }

  // each gives the offset of each pixel's first channel, and its weight.
  template <class F> INLINE void each(const GridSample<T>& p, F visit) const {
    UNROLLED for (int i = 0; i < K; i++) UNROLLED for (int j = 0; j < K; j++)
      if (rows.cells[i] >= 0 && cols.cells[j] >= 0)
        visit(((image + rows.cells[i]) * p.across.length + cols.cells[j]) * p.channels, rows.weights[i] * cols.weights[j]);
  }

  template <int N> INLINE Vec<T, N> sample(const GridSample<T>& p, i64 channel) const {
    Vec<T, N> sums = {};
    each(p, [&](i64 at, T weight) {
      Vec<T, N> x = load<N>(p.image + at + channel);
      UNROLLED for (int i = 0; i < N; i++) sums[i] += weight * x[i];
    });
    return sums;
  }
};

template <int K, int N, class T> INLINE void sample(const GridSample<T>& p) {
  i64 pixel = threadIndex(), channel = take(pixel, p.threads) * N;
  if (pixel < p.pixels) store(p.sums.out + threadIndex() * N, Taps<K, T>(p, pixel, p.order[0], p.order[1]).template sample<N>(p, channel));
}

// Neighbouring threads take neighbouring channels, so that their atomics share sectors.
template <int K, class T> INLINE void imageGradient(const GridSample<T>& p) {
  i64 pixel = threadIndex(), first = take(pixel, p.threads);
  if (pixel >= p.pixels) return;
  Taps<K, T> taps(p, pixel, p.order[0], p.order[1]);
  ROLLED for (i64 channel = first; channel < p.channels; channel += p.threads.value) {
    T gradient = p.gradient[pixel * p.channels + channel];
    taps.each(p, [&](i64 at, T weight) { add(p.sums, at + channel, weight * gradient); });
  }
}

// A pixel's threads are a power of two, within a warp.
template <int K, int N, class T> INLINE void gridGradient(const GridSample<T>& p) {
  i64 pixel = threadIndex(), first = take(pixel, p.threads);
  ROLLED for (int component = 0; component < 2; component++) {
    T sum = 0;
    if (pixel < p.pixels) {
      Taps<K, T> taps(p, pixel, p.order[0] + 1 - component, p.order[1] + component);
      bool isConstant = true; // Then the gradient is 0, whatever arrives.
      taps.each(p, [&](i64, T) { isConstant = false; });
      ROLLED for (i64 channel = first * N; !isConstant && channel < p.channels; channel += p.threads.value * N) {
        Vec<T, N> gradient = load<N>(p.gradient + pixel * p.channels + channel), slope = taps.template sample<N>(p, channel);
        UNROLLED for (int i = 0; i < N; i++) sum += gradient[i] * slope[i];
      }
    }
    ROLLED for (int distance = p.threads.value / 2; distance > 0; distance /= 2) sum += __shfl_xor_sync(~0u, sum, distance);
    if (pixel < p.pixels && first == 0) p.sums.out[2 * pixel + component] = sum;
  }
}

// Bicubic sampling takes one channel at a time, since its taps fill the registers.
FLOAT_KERNELS(sample1, GridSample, sample<2, 1>)
FLOAT_KERNELS(sample4, GridSample, sample<2, 4>)
FLOAT_KERNELS(sample_image, GridSample, imageGradient<2>)
FLOAT_KERNELS(sample_grid1, GridSample, gridGradient<2, 1>)
FLOAT_KERNELS(sample_grid4, GridSample, gridGradient<2, 4>)
FLOAT_KERNELS(cubic_sample1, GridSample, sample<4, 1>)
FLOAT_KERNELS(cubic_sample_image, GridSample, imageGradient<4>)
FLOAT_KERNELS(cubic_sample_grid1, GridSample, gridGradient<4, 1>)
