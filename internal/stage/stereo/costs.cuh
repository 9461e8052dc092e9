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

// Packed holds a thread's costs of some pixels as they are stored, with a byte for each. Two pairs share a word.
template <int N, int pixels> struct Packed {
  enum { pair_count = pixels * N / 2, word_count = (pair_count + 1) / 2 };

  Words<word_count> words;

  DEVICE void pack(const Costs<N> (&costs)[pixels]) {
#pragma unroll
    for (int i = 0; i < pair_count; i++) {
      Pair pair = costs[i / (N / 2)].pairs[i % (N / 2)];
      words.at[i / 2] = i % 2 == 0 ? pair : words.at[i / 2] + (pair << 8);
    }
  }

  DEVICE Costs<N> unpack(int pixel) const {
    const u32 even_bytes = 0x4240;
    const u32 odd_bytes = 0x4341;
    Costs<N> costs;
#pragma unroll
    for (int k = 0; k < N / 2; k++) {
      int i = pixel * (N / 2) + k;
      costs.pairs[k] = pick_bytes(words.at[i / 2], 0, i % 2 == 0 ? even_bytes : odd_bytes);
    }
    return costs;
  }

  // add adds another path's costs. A cost is below 128, so the sum of two still fits into a byte.
  DEVICE void add(const Packed &other) {
#pragma unroll
    for (int i = 0; i < word_count; i++) {
      words.at[i] += other.words.at[i];
    }
  }

  // place returns where a thread's words of a group begin. The groups are numbered row by row. The chunks of
  // a warp's threads are interleaved, so that each load or store covers one run of memory.
  static DEVICE u32 *place(u32 *path, int group) {
    return path + lane() * Words<word_count>::chunk_words + (long long)group * (word_count * warp_size);
  }

  DEVICE void load(u32 *path, int group) { words.load(place(path, group), warp_size); }
  DEVICE void store(u32 *path, int group) const { words.store(place(path, group), warp_size); }
};

}  // namespace stereo
