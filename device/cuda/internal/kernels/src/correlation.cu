#include "correlation.cuh"

template <class T> INLINE void costs(const Correlation<T>& p) {
  if (threadIndex() < p.cost.count) p.out[threadIndex()] = costAt(p, threadIndex());
}

template <class T> INLINE void gradient(const Correlation<T>& p) {
  if (threadIndex() < p.image.count) p.out[threadIndex()] = gradientAt(p, threadIndex());
}

FLOAT_KERNELS(costs, Correlation, costs)
FLOAT_KERNELS(cost_gradient, Correlation, gradient)
