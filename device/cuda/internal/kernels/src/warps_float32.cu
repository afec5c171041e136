#include "tiled.cuh"

TILINGS_warps_float32
