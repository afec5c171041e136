// The element-wise functions, on four elements at a time.
#pragma once
#include "common.cuh"
#include "power.cuh"

// These are long, so there is one copy of each.
template <class Real> OUTLINE Real transcendental(int op, Real x, Real y) {
  switch (op) {
    case op_sqrt: return sqrt(x);
    case op_exp: return exp(x);
    case op_log: return log(x);
    case op_expm1: return expm1(x);
    case op_log1p: return log1p(x);
    case op_sin: return sin(x);
    case op_cos: return cos(x);
    case op_tanh: return tanh(x);
    case op_sigmoid: return 1 / (1 + exp(-x));
    case op_erf: return erf(x);
    case op_floor: return floor(x);
    case op_quantize: return rint(least<Real>(most<Real>(x / y, -int8Steps), int8Steps));
    case op_pow: return pow(x, y);
    case op_relu6: return least<Real>(most<Real>(x, 0), 6);
    case op_hard_sigmoid: return least<Real>(most<Real>(x + 3, 0), 6) / 6;
    case op_hard_swish: return x * (least<Real>(most<Real>(x + 3, 0), 6) / 6);
    case op_relu6_grad: return y > 0 && y < 6 ? x : 0;
    case op_hard_sigmoid_grad: return y > -3 && y < 3 ? x / 6 : 0;
    case op_hard_swish_grad: return y >= 3 ? x : y > -3 ? x * ((y + Real(1.5)) / 3) : 0;
  }
  return notANumber();  // A function that is listed but has no case fails every test of it.
}

template <class T> constexpr bool isInteger = T(0.5) == 0;

template <class T> INLINE T quotient(T x, T y, Fault* fault) {
  if constexpr (isInteger<T>) {
    if (y == 0) refuse(fault, dividedByZero);
    if (y == 0 || i64(y) == -1) return T(0 - u64(x));  // the least integer over -1 overflows
  }
  return x / y;
}

#define EACH_LANE(expression) \
  UNROLLED for (int i = 0; i < 4; i++) { \
    T x = a[i], y = b[i]; \
    a[i] = expression; \
  } \
  return a

// Real is the type in which functions of T are computed.
template <class Real, class T> INLINE Vec<T> apply(const Instruction& in, Vec<T> a, Vec<T> b, Fault* fault) {
  switch (in.op) {
    case op_copy: return a;
    case op_neg: EACH_LANE(x * T(-1));
    case op_abs: EACH_LANE(T(fabs(Real(x))));
    case op_sign: EACH_LANE(signum(x));
    case op_add: EACH_LANE(x + y);
    case op_sub: EACH_LANE(x - y);
    case op_mul: EACH_LANE(x * y);
    case op_div: EACH_LANE(quotient(x, y, fault));
    case op_div_or_zero: EACH_LANE(y == 0 ? T(0) : quotient(x, y, fault));
    case op_maximum: EACH_LANE(most(x, y));
    case op_minimum: EACH_LANE(least(x, y));
    case op_greater: EACH_LANE(T(x > y));
    case op_at_least: EACH_LANE(T(x >= y));
    case op_equal: EACH_LANE(T(x == y));
    case op_gate: EACH_LANE(gate(x, y, T(in.constant)));
    case op_quantize: EACH_LANE(T(Real(in.constant) * transcendental(op_quantize, Real(x), Real(in.constant))));
  }
  if constexpr (isInteger<T>) {
    if (in.op == op_pow) {
      EACH_LANE(integerPower<T>(x, y, fault));
    }
  }
  EACH_LANE(T(transcendental(in.op, Real(x), Real(y))));
}
