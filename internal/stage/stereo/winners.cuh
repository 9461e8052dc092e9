// The third step adds the paths' costs, and chooses each pixel's disparity. winners_cpu.go is the CPU version.
#pragma once
#include "costs.cuh"

namespace stereo {

// A warp compares the disparities of this many groups, one pixel after another. Then each pixel is finished by
// a thread of its own.
enum { groups_per_warp = 8 };

// Contest is the result of comparing a pixel's disparities.
struct Contest {
  // best has the least cost in its high half, and the lowest disparity with that cost in its low half.
  u32 best;
  // rival is the least cost among the disparities that are not next to the best.
  u32 rival;
  // below and above are the costs next to the best. They mean nothing at the ends of the range.
  u32 below, above;
};

// cost_of_disparity fetches a cost from the thread that has it.
template <int N> DEVICE u32 cost_of_disparity(const Costs<N> &costs, u32 disparity) {
  Pair pair = costs.pairs[0];
#pragma unroll
  for (u32 k = 1; k < N / 2; k++) {
    pair = disparity % (N / 2) == k ? costs.pairs[k] : pair;
  }
  pair = from_lane(pair, disparity / N % warp_size);
  return disparity % N < N / 2 ? pair & 0xFFFF : pair >> 16;
}

template <int N> DEVICE Contest compare(const Costs<N> &costs) {
  u32 first = lane() * N;
  u32 keys[N];
  u32 best = ~0u;
#pragma unroll
  for (int k = 0; k < N; k++) {
    keys[k] = costs.at(k) << 16 | (first + k);
    best = min_of(best, keys[k]);
  }
  best = warp_min(best);

  u32 disparity = best & 0xFFFF;
  u32 rival = ~0u;
#pragma unroll
  for (int k = 0; k < N; k++) {
    bool is_near = first + k + 1 - disparity <= 2;
    rival = is_near ? rival : min_of(rival, keys[k]);
  }

  Contest contest;
  contest.best = best;
  contest.rival = warp_min(rival) >> 16;
  contest.below = cost_of_disparity(costs, disparity - 1);
  contest.above = cost_of_disparity(costs, disparity + 1);
  return contest;
}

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

  // sum writes the total costs of each pixel. It may be called only once after each load.
  DEVICE void sum(Costs<N> (&sums)[group_pixels]) {
    down.add(up);
    right.add(left);

    Costs<N> vertical = down.unpack(0);
#pragma unroll
    for (int pixel = 0; pixel < group_pixels; pixel++) {
      Costs<N> horizontal = right.unpack(pixel);
#pragma unroll
      for (int k = 0; k < N / 2; k++) {
        sums[pixel].pairs[k] = vertical.pairs[k] + horizontal.pairs[k];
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

// declare_winner writes a pixel's disparity, and claims its match in the right picture.
DEVICE void declare_winner(const Matcher &m, int pixel, const Contest &contest) {
  int disparity = contest.best & 0xFFFF;
  u32 least = contest.best >> 16;
  if (contest.rival * (100 - uniqueness_percent) <= least * 100) {
    m.winners[pixel] = unknown;
    return;
  }

  int fine = disparity * subpixels;
  if (disparity > 0 && disparity < m.disparities - 1) {
    fine += subpixel_offset(contest.below, least, contest.above);
  }
  m.winners[pixel] = fine;

  if (disparity <= pixel % m.padded_width) {
    atomic_min(m.claims + pixel - disparity, contest.best);
  }
}

template <int N> DEVICE void choose_winners(const Matcher &m) {
  int first_group = warp_index() * groups_per_warp;
  int groups = min_of<int>(groups_per_warp, m.padded_width / group_pixels * m.height - first_group);
  if (groups <= 0) {
    return;
  }

  GroupCosts<N> paths;
  paths.load(m, first_group);

  Contest own = {};
  for (int i = 0; i < groups; i++) {
    Costs<N> sums[group_pixels];
    paths.sum(sums);
    // The next group is on its way while this one is compared.
    if (i + 1 < groups) {
      paths.load(m, first_group + i + 1);
    }

#pragma unroll
    for (int pixel = 0; pixel < group_pixels; pixel++) {
      Contest contest = compare(sums[pixel]);
      if (lane() == i * group_pixels + pixel) {
        own = contest;
      }
    }
  }

  if (lane() < groups * group_pixels) {
    declare_winner(m, first_group * group_pixels + lane(), own);
  }
}

}  // namespace stereo
