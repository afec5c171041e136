#include "tiled.cuh"

TILINGS_warps_tf32
