// The optimisers.
#include "common.cuh"

// update calls f on each element's gradient, and its values in the first `changes` tensors, which it then stores.
template <class T, class F> INLINE void update(const Update<T>& p, int changes, F f) {
  if (threadIndex() < p.resultSize) p.result[threadIndex()] = 0;
  auto run = [&](auto gradient, i64 at) {
    using V = decltype(gradient);
    V values[3] = {};
    UNROLLED for (int i = 0; i < 3; i++)
      if (i < changes) values[i] = *reinterpret_cast<V*>(p.changed[i] + at);
    UNROLLED for (int lane = 0; lane < int(sizeof(V) / sizeof(T)); lane++) f(gradient[lane], values[0][lane], values[1][lane], values[2][lane]);
    UNROLLED for (int i = 0; i < 3; i++)
      if (i < changes) store(p.changed[i] + at, values[i]);
  };
  ROLLED for (i64 at = 4 * threadIndex(); at + 4 <= p.count; at += 4 * threadCount()) run(load<4>(p.gradient + at), at);
  if (i64 at = p.count / 4 * 4 + threadIndex(); at < p.count) run(load<1>(p.gradient + at), at);
}

template <class T> INLINE void sgd(const Update<T>& p) {
  T rate = *p.rate, scale = *p.scale, decay = p.decay, momentum = p.beta1;
  update(p, p.changed[1] ? 2 : 1, [&](T gradient, T& parameter, T& velocity, T&) {
    T step = scale * gradient;
    if (decay != 0) step += decay * parameter;
    if (p.changed[1]) {
      velocity = momentum * velocity + step;
      step = p.nesterov ? step + momentum * velocity : velocity;
    }
    parameter -= rate * step;
  });
}

template <class T> INLINE void adam(const Update<T>& p) {
  double* corrections = shared<double>();
  if (threadIdx.x < 2) corrections[threadIdx.x] = 1 - pow(threadIdx.x ? p.beta2 : p.beta1, *p.steps + 1);
  __syncthreads();
  double root = sqrt(corrections[1]);
  T rate = *p.rate * root / corrections[0], epsilon = p.epsilon * root, scale = *p.scale;
  T decay = p.decoupled ? 0 : p.decay, shrink = p.decoupled ? 1 - *p.rate * p.decay : 1;
  T beta1 = p.beta1, gain1 = 1 - p.beta1, beta2 = p.beta2, gain2 = 1 - p.beta2;
  update(p, 3, [&](T gradient, T& parameter, T& mean, T& variance) {
    T g = scale * gradient + decay * parameter;
    mean = beta1 * mean + gain1 * g;
    variance = beta2 * variance + gain2 * g * g;
    parameter = shrink * parameter - rate * mean / (sqrt(variance) + epsilon);
  });
}

FLOAT_KERNELS(sgd, Update, sgd)
FLOAT_KERNELS(adam, Update, adam)
