#include "tiled.cuh"

TILINGS_warpgroups_bfloat16
