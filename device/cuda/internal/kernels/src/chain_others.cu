#include "elementwise.cuh"

KERNEL(chain_float64, Chain<double>, chain<double>)
KERNEL(chain_int32, Chain<int>, chain<double>)
KERNEL(chain_int64, Chain<i64>, chain<double>)
KERNEL(chain_uint8, Chain<u8>, chain<double>)
