// Copies and noise. Copies see only the size of an element, which ends their names.
#include "common.cuh"

// move copies between strided tensors, or writes zeros if there is no source.
template <class T> INLINE void move(const Move<T>& p) {
  i64 first = i64(blockIdx.x) * blockThreads * movesPerThread + threadIdx.x, at[movesPerThread][2];
  T values[movesPerThread] = {};
  UNROLLED for (int i = 0; i < movesPerThread; i++) {
    if (first + i * blockThreads >= p.count) break;
    locate(p.nest, first + i * blockThreads, at[i]);
    if (p.from) values[i] = p.from[at[i][1]];
  }
  UNROLLED for (int i = 0; i < movesPerThread; i++)
    if (first + i * blockThreads < p.count) p.to[at[i][0]] = values[i];
}

// turn transposes a square through shared memory, so that both sides are contiguous.
template <class T> INLINE void turn(const Turn<T>& p) {
  i64 block = blockIdx.x, at[2];
  i64 left = take(block, p.squares[0]) * squareSide, top = take(block, p.squares[1]) * squareSide;
  locate(p.nest, block, at);
  int lane = threadIdx.x % squareSide, warp = threadIdx.x / squareSide;
  T* square = shared<T>();
  UNROLLED for (int i = 0; i < squareSide; i += blockThreads / squareSide)
    if (left + warp + i < p.size[0] && top + lane < p.size[1])
      square[(warp + i) * (squareSide + 1) + lane] = p.from[at[1] + (left + warp + i) * p.fromPitch + top + lane];
  __syncthreads();
  UNROLLED for (int i = 0; i < squareSide; i += blockThreads / squareSide)
    if (left + lane < p.size[0] && top + warp + i < p.size[1])
      p.to[at[0] + (top + warp + i) * p.toPitch + left + lane] = square[lane * (squareSide + 1) + warp + i];
}

// SplitMix64
INLINE u64 mix(u64 z) {
  z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
  z = (z ^ z >> 27) * 0x94d049bb133111eb;
  return z ^ z >> 31;
}

INLINE void noise(const Random<float>& p) {
  constexpr u64 increment = 0x9e3779b97f4a7c15;
  i64 i = threadIndex();
  if (i < p.count) p.out[i] = __uint_as_float(u32(mix(mix(p.seed + increment * *p.counter) + increment * (p.start + i)) >> 41) | 0x3f800000) - 1;
}

KERNEL(move_1, Move<u8>, move)
KERNEL(move_4, Move<u32>, move)
KERNEL(move_8, Move<u64>, move)
KERNEL(move_16, Move<Vec<u32>>, move)
KERNEL(turn_1, Turn<u8>, turn)
KERNEL(turn_4, Turn<u32>, turn)
KERNEL(turn_8, Turn<u64>, turn)
KERNEL(random_float32, Random<float>, noise)
