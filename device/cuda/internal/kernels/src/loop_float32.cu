#include "loop.cuh"

KERNEL(loop_float32, Loop<float>, runLoop<float>)
