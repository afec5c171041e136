// A correlation by its definition, one element at a time.
#pragma once
#include "common.cuh"

// offsetIn is the place of a pixel's first channel, or -1 outside the image.
INLINE i64 offsetIn(const Cells& cells, i64 image, i64 y, i64 x) {
  if (!within(y, cells.height.value) || !within(x, cells.width.value)) return -1;
  return ((image * cells.height.value + y) * cells.width.value + x) * cells.channels.value;
}

template <class T> INLINE T orZero(const T* pixels, i64 offset, i64 channel) { return offset < 0 ? 0 : pixels[offset + channel]; }

// withSignOf is x times the sign of a difference. A tie gives exactly 0, even if x is infinite.
template <class T> INLINE T withSignOf(T difference, T x) { return difference == 0 ? 0 : signum(difference) * x; }

template <class T> INLINE T costAt(const Correlation<T>& p, i64 image) {
  i64 u = take(image, p.cost.channels), v = take(u, p.side), x = take(image, p.cost.width) + p.margin, y = take(image, p.cost.height) + p.margin;
  i64 a = offsetIn(p.image, image, y, x), b = offsetIn(p.image, image, y + (u - p.reach) * p.stride.value, x + (v - p.reach) * p.stride.value);
  T sum = 0;
  if (p.signs[0]) {
    ROLLED for (i64 c = 0; c < p.image.channels.value; c++)
      sum += withSignOf(orZero(p.signs[0], a, c) - orZero(p.signs[1], b, c), orZero(p.first, a, c) - orZero(p.second, b, c));
  } else if (a >= 0 && b >= 0) {
    for (i64 c = 0; c < p.image.channels.value; c++) sum += p.first[a + c] * p.second[b + c];
  }
  return sum / p.image.channels.value;
}

template <class T> INLINE T gradientAt(const Correlation<T>& p, i64 image) {
  i64 c = take(image, p.image.channels), x = take(image, p.image.width), y = take(image, p.image.height), own = offsetIn(p.image, image, y, x);
  i64 step = p.ofB ? -p.stride.value : p.stride.value, shift = 0;
  T sum = 0;
  ROLLED for (i64 u = -p.reach; u <= p.reach; u++) {
    ROLLED for (i64 v = -p.reach; v <= p.reach; v++, shift++) {
      i64 otherY = y + u * step, otherX = x + v * step, other = offsetIn(p.image, image, otherY, otherX);
      i64 cost = offsetIn(p.cost, image, (p.ofB ? otherY : y) - p.margin, (p.ofB ? otherX : x) - p.margin);
      if (cost < 0) continue;
      if (p.signs[0]) sum += withSignOf(p.signs[p.ofB][own + c] - orZero(p.signs[!p.ofB], other, c), p.first[cost + shift]);
      else if (other >= 0) sum += p.first[cost + shift] * p.second[other + c];
    }
  }
  return sum / p.image.channels.value;
}
