// What all the kernels of a convolution or a matrix product share.
#pragma once
#include "common.cuh"

// Place is a pixel's corner in the image, or an element's distance from the corner of a patch. Their sum is an element of the image.
template <class Index, class Offset, int Unit> struct Place {
  Index y, x;
  Offset offset;  // in units of elements

  template <class T> static INLINE Place ofPixel(const Product<T>& p, const Problem& q, Index pixel) {
    Index x = take(pixel, q.width) * Index(p.step[1]) + Index(q.origin[1]), y = take(pixel, q.height) * Index(p.step[0]) + Index(q.origin[0]);
    return {y, x, ((Offset(pixel) * Offset(p.size[0]) + y) * Offset(p.size[1]) + x) * Offset(u64(p.pitch) / Unit)};
  }

  template <class T> static INLINE Place inPatch(const Product<T>& p, const Problem& q, Index element) {
    Index channel = take(element, p.channels), x = take(element, q.tapsAcross) * Index(p.tapStep[1]), y = element * Index(p.tapStep[0]);
    return {y, x, (Offset(y) * Offset(p.size[1]) + x) * Offset(u64(p.pitch) / Unit) + Offset(channel) / Unit};
  }

  template <class T> INLINE bool inImage(const Product<T>& p, Place other) const {
    return within(y + other.y, Index(p.size[0])) && within(x + other.x, Index(p.size[1]));
  }
};

typedef Place<i64, i64, 1> AnyPlace;

// QuadPlace is quicker, for images of up to 2^34 elements whose channels are a multiple of four. Its offsets wrap around.
typedef Place<int, u32, 4> QuadPlace;

template <class Index, class T> INLINE i64 outOffset(const Product<T>& p, const Problem& q, Index pixel) {
  Index x = take(pixel, q.width), y = take(pixel, q.height);
  return q.out + pixel * p.outStrides[0] + y * p.outStrides[1] + x * p.outStrides[2];
}

template <class T> INLINE T biasAt(const Epilogue<T>& e, i64 channel) { return e.bias ? e.bias[channel] : 0; }
template <class T> INLINE T activate(const Epilogue<T>& e, T x) { return e.gated ? gate(x, x, T(e.slope)) : x; }
