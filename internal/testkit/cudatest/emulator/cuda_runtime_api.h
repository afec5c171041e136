// All that cuDNN's header needs of CUDA's runtime, whose own header needs NVIDIA's compiler.
#pragma once
#include <cuda.h>

typedef CUstream cudaStream_t;
typedef CUgraph cudaGraph_t;
