#include "tiled.cuh"

TILINGS_warpgroups_float32
