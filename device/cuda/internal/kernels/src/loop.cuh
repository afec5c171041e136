// An interpreter for fused loops. A thread computes four neighbouring elements at a time, and keeps their values in
// slots of shared memory that are its own. No thread waits for another, except within a warp that shares a row.
#pragma once
#include "elementwise.cuh"

// LoopThread is one thread's share of a launch. It takes every rowParts-th row from rowPart on, and in each every columnStep-th column.
template <class T> struct LoopThread {
  const Loop<T>& p;
  Vec<T>* slots;
  i64 rowPart, columnPart, firstColumn, columnStep;
  int outer[maxOuterAxes], lane;
  bool active;

  INLINE LoopThread(const Loop<T>& p) : p(p), slots(shared<Vec<T>>() + threadIdx.x) {
    i64 rest = threadIndex();
    active = rest < p.threads;
    lane = rest & ((1 << p.laneShift) - 1);
    rest >>= p.laneShift;
    columnPart = take(rest, p.columnParts);
    rowPart = take(rest, p.rowParts);
    UNROLLED for (int axis = 0; axis < maxOuterAxes; axis++) outer[axis] = axis < p.outerAxes ? int(take(rest, p.outer[axis])) : 0;
    firstColumn = 4 * ((columnPart << p.laneShift) + lane);
    columnStep = 4 * (p.columnParts.value << p.laneShift);
  }

  INLINE Vec<T>& slot(int index) const { return slots[index * loopThreads]; }

  INLINE T* address(int index, i64 row, i64 column) const {
    const Access& access = p.accesses[index];
    T* at = p.tensors[index] + row * access.rowStride + column * access.columnStride;
    if (p.outerAxes > 0) {
      UNROLLED for (int axis = 0; axis < maxOuterAxes; axis++) at += outer[axis] * access.outerStrides[axis];
    }
    return at;
  }

  // read fills the slot of an access with count elements, and repeats the last. What is streamed arrives later, so that all such loads overlap.
  INLINE void read(int index, i64 row, i64 column, int count) const {
    const Access& access = p.accesses[index];
    const T* from = address(index, row, column);
    Vec<T>& to = slot(access.slot);
    if (access.columnStride == 0) {
      to = {{*from, *from, *from, *from}};
    } else if (!access.packed || count < 4) {
      Vec<T> v;
      UNROLLED for (int i = 0; i < 4; i++) v[i] = from[least(i, count - 1) * access.columnStride];
      to = v;
    } else if (access.streamed && sizeof(T) >= 4) {
      UNROLLED for (int byte = 0; byte < int(sizeof(to)); byte += 16) copyAsync(sharedAddress(&to) + byte, reinterpret_cast<const char*>(from) + byte, true);
    } else {
      to = load<4>(from);
    }
  }

  INLINE void write(int index, i64 row, i64 column, int count, Vec<T> v) const {
    const Access& access = p.accesses[index];
    T* to = address(index, row, column);
    if (access.packed && count == 4) return store(to, v);
    UNROLLED for (int i = 0; i < 4; i++)
      if (i < count) to[i * access.columnStride] = v[i];
  }
};

template <class T> INLINE T foldPair(int op, T a, T b) { return op == op_add ? T(a + b) : op == op_maximum ? most(a, b) : least(a, b); }

// step runs a sweep's instructions on count elements of a row. A reduction adds them to its slot.
template <class Real, class T> INLINE void step(const LoopThread<T>& t, const Sweep& sweep, i64 row, i64 column, bool isFirst) {
  int count = int(least<i64>(4, sweep.columns - column));
  ROLLED for (int i = sweep.firstLoad; i < sweep.endLoad; i++)
    if (isFirst || !t.p.accesses[i].invariant) t.read(i, row, column, count);
  commitCopies();
  awaitCopies<0>();
  Vec<T> value = {};
  ROLLED for (int i = sweep.firstInstruction; i < sweep.endInstruction; i++) {
    const Instruction& in = t.p.instructions[i];
    Vec<T> a = value, b = value;
    if (in.first != noSlot) a = t.slot(in.first);
    if (in.second == in.first) b = a;
    else if (in.second != noSlot) b = t.slot(in.second);
    if (in.folds) {
      Vec<T> total = t.slot(in.slot);
      UNROLLED for (int j = 0; j < 4; j++)
        if (j < count) total[j] = foldPair(in.op, total[j], a[j]);
      t.slot(in.slot) = total;
      continue;
    }
    value = apply<Real>(in, a, b, t.p.fault);
    if (in.slot != noSlot) t.slot(in.slot) = value;
    if (in.store != noSlot) t.write(in.store, row, column, count, value);
  }
}

template <class T> INLINE void startFolds(const LoopThread<T>& t, const Sweep& sweep) {
  ROLLED for (int i = sweep.firstInstruction; i < sweep.endInstruction; i++) {
    const Instruction& in = t.p.instructions[i];
    T identity = in.op == op_add ? 0 : in.op == op_maximum ? -infinity() : infinity();
    if (in.folds) t.slot(in.slot) = {{identity, identity, identity, identity}};
  }
}

// finishFolds stores what the thread has folded. Along a row, the lanes first fold their totals together, in a fixed order.
template <class T> INLINE void finishFolds(const LoopThread<T>& t, const Sweep& sweep) {
  ROLLED for (int i = sweep.firstInstruction; i < sweep.endInstruction; i++) {
    const Instruction& in = t.p.instructions[i];
    if (!in.folds) continue;
    Vec<T> v = t.slot(in.slot);
    if (!sweep.foldsColumns) {
      if (t.active) t.write(in.store, t.rowPart, t.firstColumn, int(least<i64>(4, sweep.columns - t.firstColumn)), v);
      continue;
    }
    T total = foldPair(in.op, foldPair(in.op, v[0], v[1]), foldPair(in.op, v[2], v[3]));
    ROLLED for (int distance = 1 << t.p.laneShift >> 1; distance > 0; distance /= 2) total = foldPair(in.op, total, __shfl_xor_sync(~0u, total, distance));
    if (t.active && t.lane == 0) *t.address(in.store, t.rowPart, t.columnPart) = total;
  }
}

// Real is the type in which functions of T are computed.
template <class Real, class T> INLINE void runLoop(const Loop<T>& p) {
  LoopThread<T> t(p);
  ROLLED for (int i = 0; i < p.sweepCount; i++) {
    const Sweep& sweep = p.sweeps[i];
    if (i > 0) __syncwarp();  // The lanes of a row now see what each has stored.
    if constexpr (!isInteger<T>) {
      if (sweep.folds) startFolds(t, sweep);
    }
    bool isFirst = true;
    ROLLED for (i64 row = t.active ? t.rowPart : p.rows; row < p.rows; row += p.rowParts.value) {
      ROLLED for (i64 column = t.firstColumn; column < sweep.columns; column += t.columnStep) {
        step<Real>(t, sweep, row, column, isFirst);
        isFirst = false;
      }
    }
    if constexpr (!isInteger<T>) {
      if (sweep.folds) finishFolds(t, sweep);
    }
  }
}
