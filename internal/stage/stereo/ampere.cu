// These kernels replace those of stereo.cu on Ampere and later GPUs. warp.cuh has the difference.
#include "search.cuh"

SEARCH_KERNELS(ampere)
