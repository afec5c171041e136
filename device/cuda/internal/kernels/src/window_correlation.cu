// WindowCorrelation and its two gradients. The cost is interpolated from dot products with whole pixels of b,
// and each gradient starts by spreading the cost's gradient back onto those.
#include "sums.cuh"

// Reach is the first cell that a window touches along one axis, and the weights of the two cells around each sample.
struct Reach {
  i64 first;
  double weights[2] = {};

  INLINE Reach(double centre, double otherAxis, i64 radius, i64 length, int order) {
    if (centre != centre || otherAxis != otherAxis) {
      first = -radius;
      weights[0] = weights[1] = notANumber();
    } else if (centre < -radius - 1 || centre >= length + radius) {
      first = length;
    } else {
      double before = floor(centre);
      first = i64(before) - radius;
      weights[0] = order == 0 ? 1 - (centre - before) : order == 1 ? -1 : 0;
      weights[1] = order == 0 ? centre - before : order == 1 ? 1 : 0;
    }
  }
};

// PixelWindow is where one pixel of a looks in b.
template <class T> struct PixelWindow {
  const WindowCorrelation<T>& p;
  i64 pixel, image;
  Reach across, down;

  INLINE PixelWindow(const WindowCorrelation<T>& p, i64 pixel)
      : p(p), pixel(pixel), image(pixel), across(p.centres[2 * pixel], p.centres[2 * pixel + 1], p.side.value / 2, p.width, p.order[0]),
        down(p.centres[2 * pixel + 1], p.centres[2 * pixel], p.side.value / 2, p.height, p.order[1]) {
    take(image, p.plane);
  }

  // inB is the offset of a cell's first channel in b, or -1 if it is outside.
  INLINE i64 inB(i64 row, i64 col) const {
    i64 y = down.first + row, x = across.first + col;
    return within(y, p.height) && within(x, p.width) ? ((image * p.height + y) * p.width + x) * p.channels : -1;
  }

  INLINE T& dot(i64 row, i64 col) const { return p.dots[(pixel * p.cells.value + row) * p.cells.value + col]; }
  INLINE T& cost(i64 row, i64 col) const { return p.cost[(pixel * p.side.value + (p.xMajor ? col : row)) * p.side.value + (p.xMajor ? row : col)]; }
  INLINE T weight(int below, int after) const { return p.scale * down.weights[below] * across.weights[after]; }

  // eachInB gives the offset and the dot of each cell that b has, and that has a weight.
  template <class F> INLINE void eachInB(F visit) const {
    ROLLED for (i64 row = 0; row < p.side.value + (down.weights[1] != 0); row++)
      for (i64 col = 0; col < p.side.value + (across.weights[1] != 0); col++)
        if (i64 at = inB(row, col); at >= 0) visit(at, dot(row, col));
  }
};

// A cell's threads are a power of two, within a warp.
template <int N, class T> INLINE void dots(const WindowCorrelation<T>& p) {
  i64 cell = threadIndex(), first = take(cell, p.threads);
  i64 pixel = cell, col = take(pixel, p.cells), row = take(pixel, p.cells);
  i64 at = pixel < p.pixels ? PixelWindow<T>(p, pixel).inB(row, col) : -1;
  T sum = 0;
  for (i64 channel = first * N; at >= 0 && channel < p.channels; channel += p.threads.value * N) {
    Vec<T, N> a = load<N>(p.a + pixel * p.channels + channel), b = load<N>(p.b + at + channel);
    UNROLLED for (int i = 0; i < N; i++) sum += a[i] * b[i];
  }
  ROLLED for (int distance = p.threads.value / 2; distance > 0; distance /= 2) sum += __shfl_xor_sync(~0u, sum, distance);
  if (pixel < p.pixels && first == 0) p.dots[cell] = sum;
}

template <class T> INLINE void interpolate(const WindowCorrelation<T>& p) {
  i64 pixel = threadIndex(), col = take(pixel, p.side), row = take(pixel, p.side);
  if (pixel >= p.pixels) return;
  PixelWindow<T> window(p, pixel);
  T sum = 0;
  UNROLLED for (int i = 0; i < 2; i++) UNROLLED for (int j = 0; j < 2; j++)
    if (window.weight(i, j) != 0) sum += window.weight(i, j) * window.dot(row + i, col + j);
  window.cost(row, col) = sum;
}

template <class T> INLINE void spread(const WindowCorrelation<T>& p) {
  i64 pixel = threadIndex(), col = take(pixel, p.cells), row = take(pixel, p.cells);
  if (pixel >= p.pixels) return;
  PixelWindow<T> window(p, pixel);
  T sum = 0;
  UNROLLED for (int i = 0; i < 2; i++) UNROLLED for (int j = 0; j < 2; j++)
    if (window.weight(i, j) != 0 && within(row - i, p.side.value) && within(col - j, p.side.value)) sum += window.weight(i, j) * window.cost(row - i, col - j);
  window.dot(row, col) = sum;
}

template <int N, class T> INLINE void gradientOfA(const WindowCorrelation<T>& p) {
  i64 pixel = threadIndex(), channel = take(pixel, p.threads) * N;
  if (pixel >= p.pixels) return;
  Vec<T, N> sums = {};
  PixelWindow<T>(p, pixel).eachInB([&](i64 at, T dot) {
    Vec<T, N> b = load<N>(p.b + at + channel);
    UNROLLED for (int i = 0; i < N; i++) sums[i] += dot * b[i];
  });
  store(p.a + threadIndex() * N, sums);
}

template <class T> INLINE void gradientOfB(const WindowCorrelation<T>& p) {
  i64 pixel = threadIndex(), channel = take(pixel, p.threads);
  if (pixel >= p.pixels) return;
  T a = p.a[threadIndex()];
  PixelWindow<T>(p, pixel).eachInB([&](i64 at, T dot) { add(p.sums, at + channel, dot * a); });
}

CHANNEL_KERNELS(window_dots, WindowCorrelation, dots)
FLOAT_KERNELS(window_interpolate, WindowCorrelation, interpolate)
FLOAT_KERNELS(window_spread, WindowCorrelation, spread)
CHANNEL_KERNELS(window_a, WindowCorrelation, gradientOfA)
FLOAT_KERNELS(window_b, WindowCorrelation, gradientOfB)
