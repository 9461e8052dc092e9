// What prelude.cuh gives a kernel on the GPU, for the host.
#pragma once
#include <cmath>

#include "double.h"

#define KERNEL static void
#define DEVICE inline
#define SHARED static
#define AT_MOST(threads)
#define __global__

inline Dim threadIdx, blockIdx, blockDim, gridDim;
inline int raised;

template <class T> inline auto read_only(const T *p) {
  EXPECT((uintptr_t)p % sizeof(T) == 0);
  if constexpr (sizeof(T) < 4) return (unsigned)*p;
  else return *p;
}

void sync_block();
inline void trap() { raised = 719; }

inline float fast_exp(float x) { return expf(x); }
inline float fast_log(float x) { return logf(x); }
inline float fast_divide(float a, float b) { return a / b; }
inline float square_root(float x) { return sqrtf(x); }

inline float half_to_float(unsigned short half) {
  int exponent = half >> 10 & 31, fraction = half & 1023;
  float size = exponent == 31 ? (fraction ? NAN : INFINITY) : ldexpf(fraction + (exponent ? 1024 : 0), exponent + !exponent - 25);
  return half >> 15 ? -size : size;
}
inline unsigned short float_to_half(float x) {
  int sign = std::signbit(x) << 15;
  if (!(fabsf(x) < 65520)) return sign | (x == x ? 0x7C00 : 0x7E00);
  int exponent = fabsf(x) < 0x1p-14f ? -14 : ilogbf(x);
  return sign | (((exponent + 14) << 10) + (int)nearbyintf(ldexpf(fabsf(x), 10 - exponent)));
}

inline unsigned pick_bytes(unsigned low, unsigned high, unsigned digits) {
  unsigned word = 0;
  for (int i = 0; i < 4; i++) word |= ((digits >> 4 * i & 4 ? high : low) >> 8 * (digits >> 4 * i & 3) & 255) << 8 * i;
  return word;
}

inline int atomic_add(int *p, int v) { return (*p += v) - v; }
inline void atomic_min(int *p, int v) { *p = v < *p ? v : *p; }
inline void atomic_max(int *p, int v) { *p = v > *p ? v : *p; }
inline void atomic_max(unsigned long long *p, unsigned long long v) { *p = v > *p ? v : *p; }
inline int atomic_cas(int *p, int expected, int v) {
  int old = *p;
  if (old == expected) *p = v;
  return old;
}
inline void warp_add(unsigned *sum, unsigned v) { *sum += v; }
inline void warp_store_bits(unsigned *word, bool bit) {
  unsigned lane = threadIdx.x % 32;
  *word = (*word & ~(1u << lane)) | (unsigned)bit << lane;
}
