#include "tiled.cuh"

TILINGS_warpgroups_tf32
