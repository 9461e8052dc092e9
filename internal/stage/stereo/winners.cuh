// The third step adds the paths' costs, and chooses each pixel's disparity. winners_cpu.go is the CPU version.
#pragma once
#include "costs.cuh"

namespace stereo {

// Totals holds one pixel's total costs, as the pairs of one thread after another.
template <int N> struct alignas(16) Totals {
  enum { pair_count = warp_size * N / 2 };

  Pair pairs[pair_count];
  // With this, the same pair of neighbouring pixels is in different banks of shared memory.
  u32 padding[4];

  static DEVICE int index_of(u32 disparity) { return disparity / N * (N / 2) + disparity % (N / 2); }
  static DEVICE int shift_of(u32 disparity) { return disparity % N < N / 2 ? 0 : 16; }

  DEVICE int at(int disparity) const { return pairs[index_of(disparity)] >> shift_of(disparity) & 0xFFFF; }

  // exclude raises a cost above any sum of four paths.
  DEVICE void exclude(int disparity) { pairs[index_of(disparity)] |= 512 << shift_of(disparity); }

  // best has the least cost in its high half, and the lowest disparity with that cost in its low half.
  DEVICE u32 best() const {
    const u32 low_halves = 0x5410;
    const u32 low_then_high = 0x7610;
    u32 key = ~0u;
#pragma unroll
    for (int i = 0; i < pair_count; i++) {
      u32 disparity = i / (N / 2) * N + i % (N / 2);
      key = min_of(key, pick_bytes(disparity, pairs[i], low_halves));
      key = min_of(key, pick_bytes(disparity + N / 2, pairs[i], low_then_high));
    }
    return key;
  }

  DEVICE int least() const {
    Pair both = pairs[0];
#pragma unroll
    for (int i = 1; i < pair_count; i++) {
      both = min_pair(both, pairs[i]);
    }
    return min_of(both & 0xFFFF, both >> 16);
  }
};

// GroupCosts holds all paths' costs of a group.
template <int N> struct GroupCosts {
  Packed<N, 1> down, up;
  Packed<N, group_pixels> right, left;

  DEVICE void load(const Matcher &m, int group) {
    down.load(m.paths[downward], group);
    up.load(m.paths[upward], group);
    right.load(m.paths[rightward], group);
    left.load(m.paths[leftward], group);
  }

  // sum writes the thread's part of the totals of the group's pixels. It may be called only once after each load.
  DEVICE void sum(Totals<N> *totals) {
    down.add(up);
    right.add(left);

    Costs<N> vertical = down.unpack(0);
#pragma unroll
    for (int pixel = 0; pixel < group_pixels; pixel++) {
      Costs<N> horizontal = right.unpack(pixel);
#pragma unroll
      for (int k = 0; k < N / 2; k++) {
        totals[pixel].pairs[lane() * (N / 2) + k] = vertical.pairs[k] + horizontal.pairs[k];
      }
    }
  }
};

// subpixel_offset is explained in winners_cpu.go.
DEVICE int subpixel_offset(int below, int least, int above) {
  int slope = max_of(below, above) - least;
  u32 rounded = (u32)(subpixels * (below - above) + (subpixels + 1) * slope) / (u32)(2 * slope);
  return min_of((int)rounded, subpixels - 1) - subpixels / 2;
}

// declare_winner writes a pixel's disparity, and claims its match in the right picture. It changes the totals.
template <int N> DEVICE void declare_winner(const Matcher &m, int pixel, Totals<N> &totals) {
  u32 best = totals.best();
  int disparity = best & 0xFFFF;
  int least = best >> 16;
  int below = max_of(disparity - 1, 0);
  int above = min_of(disparity + 1, m.disparities - 1);

  int fine = disparity * subpixels;
  if (below < disparity && above > disparity) {
    fine += subpixel_offset(totals.at(below), least, totals.at(above));
  }

  totals.exclude(below);
  totals.exclude(disparity);
  totals.exclude(above);
  bool is_unique = totals.least() * (100 - uniqueness_percent) > least * 100;

  m.winners[pixel] = is_unique ? fine : unknown;
  if (is_unique && disparity <= pixel % m.padded_width) {
    atomic_min(m.claims + pixel - disparity, best);
  }
}

// choose_winners has a thread for each pixel, in blocks of one warp. The warp first adds up the costs of all its
// pixels together, as the paths have stored them.
template <int N> DEVICE void choose_winners(const Matcher &m) {
  enum { groups = warp_size / group_pixels, groups_at_once = 32 / N };
  int first_group = blockIdx.x * groups;
  SHARED Totals<N> totals[warp_size];

#pragma unroll 1
  for (int done = 0; done < groups; done += groups_at_once) {
    GroupCosts<N> paths[groups_at_once];
#pragma unroll
    for (int i = 0; i < groups_at_once; i++) {
      paths[i].load(m, first_group + done + i);
    }
#pragma unroll
    for (int i = 0; i < groups_at_once; i++) {
      paths[i].sum(totals + (done + i) * group_pixels);
    }
  }
  sync_block();

  if (thread_x() < m.padded_width * m.height) {
    declare_winner(m, thread_x(), totals[threadIdx.x]);
  }
}

}  // namespace stereo
