// These kernels predict and quantise a frame's macroblocks. A key frame takes the two of intra.cuh, and any other
// frame the one of inter.cuh. Both kinds use residual.cuh.
#include "inter.cuh"
#include "intra.cuh"
