// CumSum, TopK and Put, which heed the order of the elements along an axis.
#include "common.cuh"

// lineStart is the offset of a line's first element, in a tensor that has that length along the axis.
template <class T> INLINE i64 lineStart(const Ordered<T>& p, i64 line, i64 length) {
  i64 col = take(line, p.inner);
  return line * length * p.inner.value + col;
}

// Widened is the type in which elements are summed and ranked.
template <class T> struct Widened { typedef i64 Type; };
template <> struct Widened<float> { typedef double Type; };
template <> struct Widened<double> { typedef double Type; };
template <class T> using Wide = typename Widened<T>::Type;

// A line's threads sum one element each, and then move on together.
template <class T> INLINE void cumSum(const Ordered<T>& p) {
  i64 line = threadIndex();
  int lane = take(line, p.threads);
  i64 start = lineStart(p, line, p.length);
  Wide<T> earlier = 0;
  for (i64 first = 0; first < p.length; first += p.threads.value) {
    i64 i = first + lane, at = start + (p.backwards ? p.length - 1 - i : i) * p.inner.value;
    bool isPresent = line < p.lines && i < p.length;
    Wide<T> prefix = isPresent ? p.in[at] : 0, total = prefix;
    ROLLED for (int distance = 1; distance < p.threads.value; distance *= 2) {
      Wide<T> other = __shfl_xor_sync(~0u, total, distance);
      if (lane & distance) prefix += other;
      total += other;
    }
    if (isPresent) p.out[at] = earlier + prefix;
    earlier += total;
  }
}

constexpr i64 largestKey = 0x7fffffffffffffff;

// Rank orders a line's elements: a higher key comes first, and of equal keys the earlier place.
struct Rank {
  i64 key, place;
  INLINE bool precedes(Rank other) const { return key > other.key || (key == other.key && place < other.place); }
};

// orderKey sorts as x does, with NaN above all and the two zeros equal.
INLINE i64 orderKey(double x) {
  i64 bits = __double_as_longlong(x);
  return x != x ? largestKey : bits < 0 ? -(bits & largestKey) : bits;
}

INLINE i64 orderKey(i64 x) { return x; }

// In each round, a line's threads find the first element that comes after the last round's.
template <class T> INLINE void topK(const Ordered<T>& p) {
  i64 line = threadIndex(), lane = take(line, p.threads);
  i64 from = lineStart(p, line, p.length), to = lineStart(p, line, p.picked.value);
  Rank previous = {largestKey, -1};
  ROLLED for (i64 round = 0; round < p.picked.value; round++) {
    Rank best = {~largestKey, p.length};
    for (i64 i = lane; line < p.lines && i < p.length; i += p.threads.value) {
      i64 key = orderKey(Wide<T>(p.in[from + i * p.inner.value]));
      Rank own = {p.backwards ? ~key : key, i};
      if (previous.precedes(own) && own.precedes(best)) best = own;
    }
    ROLLED for (int distance = 1; distance < p.threads.value; distance *= 2) {
      Rank other = {__shfl_xor_sync(~0u, best.key, distance), __shfl_xor_sync(~0u, best.place, distance)};
      if (other.precedes(best)) best = other;
    }
    if (line < p.lines && lane == 0) p.index[to + round * p.inner.value] = best.place;
    previous = best;
  }
}

// target finds where this thread's element of the index points, and that element's row. It is -1 for a thread that has no work.
template <class T> INLINE i64 target(const Ordered<T>& p, i64& row) {
  if (threadIndex() >= p.lines * p.picked.value) return -1;
  i64 outer = threadIndex(), col = take(outer, p.inner), place = p.index[threadIndex()];
  row = take(outer, p.picked);
  if (within(place, p.length)) return (outer * p.length + place) * p.inner.value + col;
  refuse(p.fault, outOfRange, place, p.length);
  return -1;
}

INLINE void putOwners(const Ordered<float>& p) {
  i64 row, at = target(p, row);
  if (at >= 0) atomicMax(p.owners + at, int(row + 1));
}

template <class T> INLINE void put(const Ordered<T>& p) {
  i64 at = threadIndex();
  if (at >= p.lines * p.length) return;
  if (p.owners[at] == 0) {
    p.out[at] = p.in[at];
    return;
  }
  i64 row = at, col = take(row, p.inner);
  p.out[at] = p.values[(row / p.length * p.picked.value + p.owners[at] - 1) * p.inner.value + col];
}

template <class T> INLINE void putGradient(const Ordered<T>& p) {
  i64 row, at = target(p, row);
  if (at >= 0) p.out[threadIndex()] = p.owners[at] == row + 1 ? p.in[at] : 0;
}

NUMBER_KERNELS(cumsum, Ordered, cumSum)
NUMBER_KERNELS(top_k, Ordered, topK)
KERNEL(put_owners, Ordered<float>, putOwners)
NUMBER_KERNELS(put, Ordered, put)
NUMBER_KERNELS(put_gradient, Ordered, putGradient)
