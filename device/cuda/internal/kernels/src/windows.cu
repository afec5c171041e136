// Resampling and max pooling of channels-last images. Planes come as images of one channel.
#include "common.cuh"

// Cell is a thread's N channels of one pixel.
struct Cell {
  i64 index, image, y, x, channel;

  INLINE Cell(const Cells& cells, int n, i64 thread = threadIndex()) : index(thread * n), image(thread) {
    channel = take(image, cells.channels) * n;
    x = take(image, cells.width);
    y = take(image, cells.height);
  }
};

// resample gives a thread four channels, or with N of 1 one channel of four images, which share their taps.
template <int N, class T> INLINE void resample(const Resample<T>& p) {
  if (threadIndex() >= p.cells.count) return;
  Cell cell(p.cells, N);
  i64 channels = p.cells.channels.value * N, image = cell.image * (4 / N), size = p.size[0] * p.size[1] * channels;
  int images = least<i64>(4 / N, p.images - image), left = p.starts[1][cell.x], right = p.starts[1][cell.x + 1];
  Vec<T> sums = {};
  ROLLED for (int row = p.starts[0][cell.y], end = p.starts[0][cell.y + 1]; row < end; row++) {
    const T* line = p.in + image * size + p.indices[0][row] * p.size[1] * channels + cell.channel;
    T down = p.weights[0][row];
    ROLLED for (int tap = left; tap < right; tap++) {
      const T* from = line + p.indices[1][tap] * channels;
      T weight = down * p.weights[1][tap];
      Vec<T> x = {};
      if (N == 4) x = load<4>(from);
      else UNROLLED for (int i = 0; i < 4; i++) if (i < images) x[i] = from[i * size];
      UNROLLED for (int i = 0; i < 4; i++) sums[i] += weight * x[i];
    }
  }
  if (N == 4) return store(p.out + cell.index, sums);
  i64 outSize = p.cells.height.value * p.cells.width.value * channels;
  UNROLLED for (int i = 0; i < 4; i++)
    if (i < images) p.out[cell.index + (image - cell.image + i) * outSize] = sums[i];
}

template <int N, class T> INLINE void maxPool(const MaxPool<T>& p) {
  if (threadIndex() >= p.cells.count) return;
  Cell cell(p.cells, N);
  i64 channels = p.cells.channels.value * N;
  const T* image = p.in + cell.image * p.size[0] * p.size[1] * channels + cell.channel;
  Vec<int, 2> rows = load<2>(p.spans[0] + 2 * cell.y), columns = load<2>(p.spans[1] + 2 * cell.x);
  Vec<T, N> best;
  Vec<int, N> places;
  UNROLLED for (int i = 0; i < N; i++) best[i] = -infinity(), places[i] = rows[0] * p.size[1] + columns[0];
  ROLLED for (int y = rows[0]; y < rows[1]; y++) {
    ROLLED for (i64 at = y * p.size[1] + columns[0]; at < y * p.size[1] + columns[1]; at++) {
      Vec<T, N> x = load<N>(image + at * channels);
      UNROLLED for (int i = 0; i < N; i++)
        if (beats(x[i], best[i])) best[i] = x[i], places[i] = at;
    }
  }
  if (p.index) store(reinterpret_cast<int*>(p.out) + cell.index, places);
  else store(p.out + cell.index, best);
}

template <int N, class T> INLINE void pick(const Pick<T>& p) {
  if (threadIndex() >= p.small.count) return;
  Cell cell(p.small, N);
  i64 channels = p.small.channels.value * N, plane = p.large.height.value * p.large.width.value;
  Vec<int, N> places = load<N>(p.index + cell.index);
  Vec<T, N> x = {};
  UNROLLED for (int i = 0; i < N; i++) {
    if (within(i64(places[i]), plane)) x[i] = p.in[(cell.image * plane + places[i]) * channels + cell.channel + i];
    else refuse(p.fault, outOfRange, places[i], plane);
  }
  store(p.out + cell.index, x);
}

// A scatter runs as a gather. Each cell of the large image has a home in the small one, and measureReach finds
// how far from their homes the indices that point at cells lie: at most reach[0] up, then down, left and right.
template <class T> INLINE i64 home(const Pick<T>& p, int axis, i64 place) { return place * p.ratios[axis] >> 31; }

template <int N, class T> INLINE void measureReach(const Pick<T>& p) {
  int reach[4] = {}, *ofBlock = shared<int>();
  if (threadIdx.x < 4) ofBlock[threadIdx.x] = 0;
  __syncthreads();
  i64 plane = p.large.height.value * p.large.width.value;
  ROLLED for (i64 thread = threadIndex(); thread < p.small.count; thread += threadCount()) {
    Cell cell(p.small, N, thread);
    Vec<int, N> places = load<N>(p.index + cell.index);
    UNROLLED for (int i = 0; i < N; i++) {
      int y = places[i];
      if (!within(i64(y), plane)) {
        refuse(p.fault, outOfRange, y, plane);
        continue;
      }
      int x = take(y, p.large.width), down = cell.y - home(p, 0, y), across = cell.x - home(p, 1, x);
      reach[0] = most(reach[0], -down), reach[1] = most(reach[1], down), reach[2] = most(reach[2], -across), reach[3] = most(reach[3], across);
    }
  }
  UNROLLED for (int i = 0; i < 4; i++)
    if (reach[i] > 0) atomicMax(ofBlock + i, reach[i]);
  __syncthreads();
  if (threadIdx.x < 4) atomicMax(p.reach + threadIdx.x, ofBlock[threadIdx.x]);
}

template <int N, class T> INLINE void unpick(const Pick<T>& p) {
  if (threadIndex() >= p.large.count) return;
  Cell cell(p.large, N);
  Vec<int> reach = load<4>(p.reach);
  i64 channels = p.small.channels.value * N, height = p.small.height.value, width = p.small.width.value;
  i64 y = home(p, 0, cell.y), x = home(p, 1, cell.x), place = cell.y * p.large.width.value + cell.x;
  i64 left = most(x - reach[2], 0ll), right = least(x + reach[3], width - 1), bottom = least(y + reach[1], height - 1);
  Vec<T, N> sums = {};
  ROLLED for (y = most(y - reach[0], 0ll); y <= bottom; y++) {
    i64 at = ((cell.image * height + y) * width + left) * channels + cell.channel;
    ROLLED for (x = left; x <= right; x++, at += channels) {
      Vec<int, N> places = load<N>(p.index + at);
      Vec<T, N> values = load<N>(p.in + at);
      UNROLLED for (int i = 0; i < N; i++)
        if (places[i] == place) sums[i] += values[i];
    }
  }
  store(p.out + cell.index, sums);
}

CHANNEL_KERNELS(resample, Resample, resample)
CHANNEL_KERNELS(max_pool, MaxPool, maxPool)
CHANNEL_KERNELS(pick, Pick, pick)
CHANNEL_KERNELS(measure_reach, Pick, measureReach)
CHANNEL_KERNELS(unpick, Pick, unpick)
