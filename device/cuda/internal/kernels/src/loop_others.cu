#include "loop.cuh"

KERNEL(loop_float64, Loop<double>, runLoop<double>)
KERNEL(loop_int32, Loop<int>, runLoop<double>)
KERNEL(loop_int64, Loop<i64>, runLoop<double>)
KERNEL(loop_uint8, Loop<u8>, runLoop<double>)
