// The host's versions of the macros and functions that internal/sys/cuda/prelude.cuh gives a kernel
// on the GPU. That file says what each one does. Only one thread runs at a time, so an atomic
// operation here is an ordinary one.
#pragma once

#include <stdint.h>

#include "expect.h"
#include "kernel.h"

#define KERNEL static void
#define DEVICE inline
#define SHARED static  // one block runs at a time
#define LAUNCH_BOUNDS(threads)
#define MIN_RESIDENT_BLOCKS(blocks, threads)
#define __global__

// These are in grid.cpp.
void sync_block();
void sync_warp();
unsigned thread_index();
void trap();

// These are in tensorcore.cpp, and kernels call them through tensorcore.h.
void reset_dynamic_shared(size_t size, unsigned threads);
void *dynamic_shared_at(unsigned offset, size_t size);
void start_async_copy(unsigned offset, const unsigned char *source);
void commit_async_copies();
void finish_async_copies(int unfinished_groups);
void initialise_bulk_barrier(unsigned barrier);
void expect_bulk_bytes(unsigned barrier, unsigned bytes);
void start_bulk_copy(unsigned offset, const unsigned char *source, unsigned bytes, unsigned barrier);
void wait_for_bulk_copies(unsigned barrier, unsigned parity);
void warp_load_matrices(unsigned offset, bool transpose, unsigned (&pairs)[4]);
void warp_multiply(float (&sums)[2][4], const unsigned (&a)[4], const unsigned (&b)[4]);
void warpgroup_multiply(float (*sums)[2][4], int groups, const unsigned (&a)[4], unsigned weights, unsigned row_bytes);
float warp_exchange(float value, int bit);

template <class T> inline auto read_only(const T *address) {
  // The GPU faults on a load that is not aligned.
  EXPECT((uintptr_t)address % sizeof(T) == 0);
  if constexpr (sizeof(T) < sizeof(unsigned)) {
    return (unsigned)*address;
  } else {
    return *address;
  }
}

// The builtins stand for the functions of <cmath>, which takes longer to compile than most kernels.
inline float fast_exp(float x) { return __builtin_expf(x); }
inline float fast_log(float x) { return __builtin_logf(x); }
inline float fast_divide(float a, float b) { return a / b; }
inline float fast_sin(float x) { return __builtin_sinf(x); }
inline float fast_cos(float x) { return __builtin_cosf(x); }
inline float square_root(float x) { return __builtin_sqrtf(x); }

// A half has 1 sign bit, 5 bits of exponent and 10 bits of fraction.
constexpr int half_fraction_bits = 10;
constexpr int half_exponent_bias = 15;
constexpr int half_sign_bit = 0x8000;

inline float half_to_float(unsigned short half) {
  const int implicit_one = 1 << half_fraction_bits;
  int fraction = half & (implicit_one - 1);
  int exponent = (half >> half_fraction_bits) & 31;

  float magnitude;
  if (exponent == 31) {
    magnitude = fraction ? __builtin_nanf("") : __builtin_inff();
  } else if (exponent == 0) {
    magnitude = __builtin_ldexpf(fraction, 1 - half_exponent_bias - half_fraction_bits);
  } else {
    magnitude = __builtin_ldexpf(implicit_one + fraction, exponent - half_exponent_bias - half_fraction_bits);
  }
  return (half & half_sign_bit) ? -magnitude : magnitude;
}

// float_to_half rounds to the nearest half, and a tie to the even one.
inline unsigned short float_to_half(float x) {
  const int half_infinity = 0x7C00;
  const int half_nan = 0x7E00;
  const float smallest_overflow = 65520;
  const float smallest_normal = 0x1p-14f;
  const int min_exponent = 1 - half_exponent_bias;

  int sign = __builtin_signbit(x) ? half_sign_bit : 0;
  float magnitude = __builtin_fabsf(x);
  if (__builtin_isnan(x)) return sign | half_nan;
  if (magnitude >= smallest_overflow) return sign | half_infinity;

  // The significand includes the implicit one, so adding it carries that one into the exponent.
  int exponent = magnitude < smallest_normal ? min_exponent : __builtin_ilogbf(x);
  int significand = __builtin_nearbyintf(__builtin_ldexpf(magnitude, half_fraction_bits - exponent));
  return sign | (((exponent - min_exponent) << half_fraction_bits) + significand);
}

inline unsigned pick_bytes(unsigned low, unsigned high, unsigned digits) {
  uint64_t source = (uint64_t)high << 32 | low;
  unsigned word = 0;
  for (int i = 0; i < 4; i++) {
    unsigned index = (digits >> (4 * i)) & 7;
    unsigned byte = (source >> (8 * index)) & 0xFF;
    word |= byte << (8 * i);
  }
  return word;
}

inline unsigned byte_differences(unsigned a, unsigned b) {
  unsigned sum = 0;
  for (int shift = 0; shift < 32; shift += 8) {
    sum += __builtin_abs((int)(a >> shift & 0xFF) - (int)(b >> shift & 0xFF));
  }
  return sum;
}

inline int atomic_add(int *address, int value) {
  int old = *address;
  *address += value;
  return old;
}

inline void atomic_min(int *address, int value) {
  if (value < *address) *address = value;
}

inline void atomic_max(int *address, int value) {
  if (value > *address) *address = value;
}

inline void atomic_max(unsigned long long *address, unsigned long long value) {
  if (value > *address) *address = value;
}

inline int atomic_cas(int *address, int expected, int value) {
  int old = *address;
  if (old == expected) *address = value;
  return old;
}

// The warp functions return nothing, so each thread can add its own part without waiting for the
// others.

inline void warp_add(unsigned *sum, unsigned value) { *sum += value; }

inline void warp_store_bits(unsigned *word, bool bit) {
  unsigned lane = threadIdx.x % 32;
  *word &= ~(1u << lane);
  *word |= (unsigned)bit << lane;
}
