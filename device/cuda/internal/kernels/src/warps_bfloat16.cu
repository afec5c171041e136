#include "tiled.cuh"

TILINGS_warps_bfloat16
