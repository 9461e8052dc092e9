// This file says how the costs of all disparities are spread over a warp, and how they are stored.
//
// In all templates, N is the number of disparities for each thread. Lane l has those from l * N on.
#pragma once
#include "stereo.cuh"
#include "warp.cuh"
#include "words.cuh"

namespace stereo {

// Costs holds one thread's costs of a pixel. Pair k has the thread's disparities k and k + N / 2, so
// the neighbours of both are in the pairs before and after it.
template <int N> struct Costs {
  Pair pairs[N / 2];

  // at returns the cost of the thread's disparity k.
  DEVICE u32 at(int k) const { return k < N / 2 ? pairs[k] & 0xFFFF : pairs[k - N / 2] >> 16; }
};

// Packed holds a thread's costs of a group as they are stored, with a byte for each. The pairs of two
// neighbouring pixels share a word.
template <int N> constexpr int packed_words = N * group_pixels / 4;
template <int N> using Packed = Words<packed_words<N>>;

template <int N> DEVICE Packed<N> pack(const Costs<N> (&group)[group_pixels]) {
  Packed<N> packed;
#pragma unroll
  for (int i = 0; i < packed_words<N>; i++) {
    int pixel = i / (N / 2) * 2;
    int k = i % (N / 2);
    packed.at[i] = group[pixel].pairs[k] + (group[pixel + 1].pairs[k] << 8);
  }
  return packed;
}

// unpack returns the costs of one pixel of a group.
template <int N> DEVICE Costs<N> unpack(const Packed<N> &packed, int pixel) {
  const u32 even_bytes = 0x4240;
  const u32 odd_bytes = 0x4341;
  Costs<N> costs;
#pragma unroll
  for (int k = 0; k < N / 2; k++) {
    costs.pairs[k] = pick_bytes(packed.at[pixel / 2 * (N / 2) + k], 0, pixel % 2 ? odd_bytes : even_bytes);
  }
  return costs;
}

// stored_at returns where a thread's words of a group begin. The groups are numbered row by row. The chunks
// of a warp's threads are interleaved, so that each load or store covers one run of memory.
template <int N> DEVICE u32 *stored_at(u32 *path, int group) {
  return path + (u64)group * (packed_words<N> * warp_size) + lane() * Packed<N>::chunk_words;
}

}  // namespace stereo
