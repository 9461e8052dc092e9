// These functions let the 32 threads of a warp work on one pixel, with two costs in each word. All 32
// threads must call a function that exchanges values.
#pragma once
#include "internal/sys/cuda/prelude.cuh"

namespace stereo {

enum { warp_size = 32 };

// A Pair holds two numbers below 1024, in its 16-bit halves. Ordinary addition adds both at once.
typedef u32 Pair;

DEVICE Pair pair_of(u32 low, u32 high) { return low + (high << 16); }

// The kernels that use these functions have blocks of one warp.
DEVICE int lane() { return threadIdx.x; }

#ifdef __CUDA__
// from_lane returns the value that a thread of the warp has passed.
DEVICE u32 from_lane(u32 value, int source) { return __nvvm_shfl_sync_idx_i32(~0u, value, source, warp_size - 1); }

// join is pair_of in one instruction. Where the compiler knows that both numbers are small, it would use two.
DEVICE Pair join(u32 low, u32 high) {
  Pair pair;
  asm("mad.lo.u32 %0, %1, 65536, %2;" : "=r"(pair) : "r"(high), "r"(low));
  return pair;
}
#else
// These are the versions for the tests' stand-in for the driver.
DEVICE Pair join(u32 low, u32 high) { return pair_of(low, high); }
DEVICE u32 from_lane(u32 value, int source) { return float_bits(warp_exchange(bits_float(value), lane() ^ source)); }
#endif

#if __CUDA_ARCH__ >= 800

// min_pair returns the minimum of each half. Small integers have the same order as the 16-bit floats with
// the same bits, and this instruction keeps subnormal numbers.
DEVICE Pair min_pair(Pair a, Pair b) {
  Pair least;
  asm("min.f16x2 %0, %1, %2;" : "=r"(least) : "r"(a), "r"(b));
  return least;
}

// warp_min returns the least of all threads' values.
DEVICE u32 warp_min(u32 value) { return __nvvm_redux_sync_umin(value, ~0u); }

#else

// These are the same functions for older GPUs.

DEVICE Pair min_pair(Pair a, Pair b) {
  // The subtraction leaves the top bit of a half set where a is not less than b.
  const u32 top_bits = 0x80008000;
  u32 not_less = (a + top_bits - b) & top_bits;
  u32 takes_b = not_less - (not_less >> 15);
  return (b & takes_b) | (a & ~takes_b);
}

DEVICE u32 warp_min(u32 value) {
#pragma unroll
  for (int step = warp_size / 2; step > 0; step /= 2) {
    value = min_of(value, from_lane(value, lane() ^ step));
  }
  return value;
}

#endif

}  // namespace stereo
