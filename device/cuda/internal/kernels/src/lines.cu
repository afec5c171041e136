// Reductions along the middle axis of [outer, length, inner].
#include "common.cuh"

// Line is a thread's share of one line: every step-th element from first up to end. A line that does not exist has none.
struct Line {
  i64 start, place, first, end, inner;
  int step, rank, distance;
  bool exists;

  template <class T> INLINE Line(const Lines<T>& p) : inner(p.inner), step(1 << p.along), distance(1 << p.across) {
    i64 block = blockIdx.x, column = (take(block, p.columnBlocks) << p.across) + (threadIdx.x & (distance - 1));
    i64 line = block * (blockThreads >> (p.across + p.along)) + (threadIdx.x >> (p.across + p.along));
    rank = threadIdx.x >> p.across & (step - 1);
    place = line * inner + column;
    first = take(line, p.parts) * p.span;
    exists = line < p.outer && column < inner;
    end = exists ? least(first + p.span, p.length) : 0;
    first += rank;
    start = line * p.length * inner + column;
  }

  // each calls f with an element's place on the line, its place in the tensor, and its value. It loads several at once.
  template <class T, class F> INLINE void each(const T* x, F f) const {
    constexpr int batch = 4;
    ROLLED for (i64 i = first; i < end; i += batch * step) {
      T values[batch];
      UNROLLED for (int j = 0; j < batch; j++) values[j] = x[start + least(i + j * step, end - 1) * inner];
      UNROLLED for (int j = 0; j < batch; j++)
        if (i + j * step < end) f(i + j * step, start + (i + j * step) * inner, values[j]);
    }
  }

  // combine gives all the threads of a line the fold of their values, in a fixed order.
  template <class V, class F> INLINE V combine(V value, F fold) const {
    if (step == 1) return value;
    V* own = shared<V>() + threadIdx.x;
    *own = value;
    ROLLED for (int half = step / 2; half > 0; half /= 2) {
      __syncthreads();
      if (rank < half) *own = value = fold(value, own[half * distance]);
    }
    __syncthreads();
    value = own[-rank * distance];
    __syncthreads();
    return value;
  }
};

template <class T> INLINE void reduce(const Lines<T>& p) {
  Line line(p);
  auto fold = [&](T a, T b) { return p.op == op_add ? a + b : p.op == op_maximum ? most(a, b) : least(a, b); };
  T total = p.op == op_add ? 0 : p.op == op_maximum ? -infinity() : infinity();
  line.each(p.in, [&](i64, i64, T x) { total = fold(total, x); });
  total = line.combine(total, fold);
  if (line.exists && line.rank == 0) p.out[line.place] = total;
}

template <class T> INLINE void softmax(const Lines<T>& p) {
  Line line(p);
  T peak = -infinity(), total = 0;
  line.each(p.in, [&](i64, i64, T x) { peak = most(peak, x); });
  peak = line.combine(peak, [](T a, T b) { return most(a, b); });
  T lost = 0;  // Kahan's summation keeps a long line's sum accurate.
  line.each(p.in, [&](i64, i64, T x) {
    T term = exp(x - peak) - lost, sum = total + term;
    lost = (sum - total) - term;
    total = sum;
  });
  total = line.combine(total, [](T a, T b) { return a + b; });
  T logTotal = log(total);
  line.each(p.in, [&](i64, i64 at, T x) { p.out[at] = p.op == op_log ? x - peak - logTotal : exp(x - peak) / total; });
}

template <class T> INLINE void argMax(const Lines<T>& p) {
  struct Leader {
    T value;
    int place;
  };
  auto better = [](Leader a, Leader b) { return (a.place < b.place ? beats(b.value, a.value) : !beats(a.value, b.value)) ? b : a; };
  Line line(p);
  Leader leader{-infinity(), 0x7fffffff};
  line.each(p.in, [&](i64 i, i64, T x) { leader = better(leader, {x, int(i)}); });
  leader = line.combine(leader, better);
  if (line.exists && line.rank == 0) reinterpret_cast<int*>(p.out)[line.place] = leader.place;
}

FLOAT_KERNELS(reduce, Lines, reduce)
FLOAT_KERNELS(softmax, Lines, softmax)
FLOAT_KERNELS(arg_max, Lines, argMax)
