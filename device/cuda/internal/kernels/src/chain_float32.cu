#include "elementwise.cuh"

KERNEL(chain_float32, Chain<float>, chain<float>)
