// This header gives zerocam's kernels the parts of CUDA that they use. It is written on clang's
// builtins, so that the kernels compile without a CUDA toolkit.
//
// The tests' stand-in for the driver defines the same names for the host. It runs the same kernels
// one thread at a time, each up to its next sync_block.
#pragma once

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;
#ifdef __clang__
typedef float Float4 __attribute__((ext_vector_type(4)));
#else
typedef float Float4 __attribute__((vector_size(16)));
#endif

#ifdef __CUDA__
#define KERNEL extern "C" __global__ void
#define DEVICE __attribute__((device, always_inline)) inline
#define SHARED __attribute__((shared))
// LAUNCH_BOUNDS is CUDA's __launch_bounds__. It tells the compiler the largest block size, so that the
// compiler can use more registers to keep more loads in flight.
#define LAUNCH_BOUNDS(threads) __attribute__((launch_bounds(threads, 1)))
// MIN_RESIDENT_BLOCKS is its other use. It limits the registers, so that a multiprocessor can run this
// many blocks at once.
#define MIN_RESIDENT_BLOCKS(blocks, threads) __attribute__((launch_bounds(threads, blocks)))

// read_only loads from memory that no thread of this launch writes.
DEVICE u32 read_only(const u8 *p) { return __nvvm_ldg_uc(p); }
DEVICE u32 read_only(const u32 *p) { return __nvvm_ldg_ui(p); }

DEVICE float read_only(const float *p) { return __nvvm_ldg_f(p); }
DEVICE Float4 read_only(const Float4 *p) { return __nvvm_ldg_f4(p); }

// sync_block waits for all the block's threads that have not returned.
DEVICE void sync_block() { __nvvm_bar_sync(0); }

// The fast functions are accurate to a few units in the last place.
DEVICE float fast_exp(float x) { return __nvvm_ex2_approx_ftz_f(x * 1.44269504f); }
DEVICE float fast_log(float x) { return __nvvm_lg2_approx_f(x) * 0.69314718f; }
DEVICE float fast_divide(float a, float b) { return __nvvm_div_approx_ftz_f(a, b); }

// These take radians. Their absolute error is about a millionth for angles within one turn.
DEVICE float fast_sin(float x) { return __nvvm_sin_approx_f(x); }
DEVICE float fast_cos(float x) { return __nvvm_cos_approx_f(x); }

DEVICE float square_root(float x) { return __nvvm_sqrt_rn_f(x); }
DEVICE u16 float_to_half(float x) {
  u16 half;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half) : "f"(x));
  return half;
}
DEVICE float half_to_float(u16 half) {
  float x;
  asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(half));
  return x;
}

// pick_bytes is CUDA's __byte_perm. Each of four hex digits selects one of the eight bytes of low
// and high.
DEVICE u32 pick_bytes(u32 low, u32 high, u32 digits) { return __nvvm_prmt(low, high, digits); }

// byte_differences is CUDA's __vsadu4. It adds up the absolute differences of the four pairs of bytes.
DEVICE u32 byte_differences(u32 a, u32 b) {
  u32 sum;
  asm("vabsdiff4.u32.u32.u32.add %0, %1, %2, %3;" : "=r"(sum) : "r"(a), "r"(b), "r"(0));
  return sum;
}

DEVICE void trap() { asm volatile("trap;"); }

DEVICE int atomic_add(int *p, int v) { return __nvvm_atom_add_gen_i(p, v); }
DEVICE void atomic_min(int *p, int v) { __nvvm_atom_min_gen_i(p, v); }
DEVICE void atomic_max(int *p, int v) { __nvvm_atom_max_gen_i(p, v); }
DEVICE void atomic_max(u64 *p, u64 v) { __nvvm_atom_max_gen_ull(p, v); }
DEVICE int atomic_cas(int *p, int expected, int v) { return __nvvm_atom_cas_gen_i(p, expected, v); }

// The warp functions need blocks whose width is a multiple of 32, and all 32
// threads of a warp must call them.

// warp_add adds each thread's v to *sum, modulo 2^32, with one atomic.
DEVICE void warp_add(u32 *sum, u32 v) {
  for (int step = 16; step > 0; step /= 2) {
    v += __nvvm_shfl_sync_down_i32(~0u, v, step, 31);
  }
  if (threadIdx.x % 32 == 0) {
    atomic_add((int *)sum, v);
  }
}

// warp_store_bits stores each thread's bit in one word.
DEVICE void warp_store_bits(u32 *word, bool bit) {
  u32 bits = __nvvm_vote_ballot_sync(~0u, bit);
  if (threadIdx.x % 32 == 0) {
    *word = bits;
  }
}
#endif

DEVICE int thread_x() { return blockIdx.x * blockDim.x + threadIdx.x; }
DEVICE int thread_y() { return blockIdx.y * blockDim.y + threadIdx.y; }

template <class T> DEVICE T min_of(T a, T b) { return a < b ? a : b; }
template <class T> DEVICE T max_of(T a, T b) { return a > b ? a : b; }
template <class T> DEVICE T abs_diff(T a, T b) { return a > b ? a - b : b - a; }
DEVICE u32 float_bits(float x) { return __builtin_bit_cast(u32, x); }
DEVICE float bits_float(u32 bits) { return __builtin_bit_cast(float, bits); }
DEVICE int clamp(int v, int low, int high) { return min_of(max_of(v, low), high); }
