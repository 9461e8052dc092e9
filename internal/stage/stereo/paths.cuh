// The second step adds up the costs along four paths, all in one launch. paths_cpu.go is the CPU version.
//
// A warp walks along one row, or along the columns of one group, a group at a time. The costs of matching
// are computed on the way, and never stored.
#pragma once
#include "costs.cuh"

namespace stereo {

// windows_ahead must be less than spareRows in matcher.go.
enum { windows_ahead = 4 };

// Window holds the census values that a thread compares for one group.
template <int N> struct Window {
  Words<group_pixels> left;
  // right begins N pixels before the first pixel's match at the thread's first disparity.
  Words<N + group_pixels, group_pixels> right;

  // load takes the census_index of the group.
  DEVICE void load(const Matcher &m, int index) {
    left.load(m.census[0] + index, 1);
    right.load(m.census[1] - (lane() + 1) * N + index, 1);
  }

  // match computes the costs of matching each pixel.
  DEVICE void match(Costs<N> (&costs)[group_pixels]) const {
#pragma unroll
    for (int pixel = 0; pixel < group_pixels; pixel++) {
#pragma unroll
      for (int k = 0; k < N / 2; k++) {
        u32 low = __builtin_popcount(left.at[pixel] ^ right.at[N + pixel - k]);
        u32 high = __builtin_popcount(left.at[pixel] ^ right.at[N / 2 + pixel - k]);
        costs[pixel].pairs[k] = join(low, high);
      }
    }
  }
};

// mean_of returns the mean of two pixels' costs, rounded down.
template <int N> DEVICE Costs<N> mean_of(const Costs<N> (&costs)[group_pixels]) {
  Costs<N> mean;
#pragma unroll
  for (int k = 0; k < N / 2; k++) {
    mean.pairs[k] = (costs[0].pairs[k] + costs[1].pairs[k]) >> 1 & pair_of(255, 255);
  }
  return mean;
}

// Path holds the costs at a path's latest pixel.
template <int N> struct Path {
  enum { pair_count = N / 2 };

  Costs<N> costs = {};
  // Both halves of least hold the least cost of all threads.
  Pair least = 0;

  // advance extends the path by one pixel, given the costs of matching it.
  DEVICE void advance(const Costs<N> &matching) {
    Pair neighbours[pair_count + 2];
    list_neighbours(neighbours);

    Pair after_jump = least + pair_of(large_penalty, large_penalty);
#pragma unroll
    for (int k = 0; k < pair_count; k++) {
      Pair after_step = min_pair(neighbours[k], neighbours[k + 2]) + pair_of(small_penalty, small_penalty);
      Pair cheapest = min_pair(min_pair(costs.pairs[k], after_step), after_jump);
      costs.pairs[k] = matching.pairs[k] + cheapest - least;
    }
    find_least();
  }

  // list_neighbours lists the thread's pairs, between a pair for the disparities below the first one and a
  // pair for those above the last one.
  DEVICE void list_neighbours(Pair (&list)[pair_count + 2]) const {
    Pair first = costs.pairs[0];
    Pair last = costs.pairs[pair_count - 1];
    Pair below = from_lane(last, (lane() - 1) & (warp_size - 1));
    Pair above = from_lane(first, (lane() + 1) & (warp_size - 1));

    // The lowest and the highest disparity have only one neighbour. For the other one, they get a cost
    // that is too high to matter.
    const Pair too_high = pair_of(255, 255);
    const u32 high_then_low = 0x5432;
    list[0] = pick_bytes(lane() == 0 ? too_high : below, last, high_then_low);
    list[pair_count + 1] = pick_bytes(first, lane() == warp_size - 1 ? too_high : above, high_then_low);
#pragma unroll
    for (int k = 0; k < pair_count; k++) {
      list[k + 1] = costs.pairs[k];
    }
  }

  DEVICE void find_least() {
    Pair own = costs.pairs[0];
#pragma unroll
    for (int k = 1; k < pair_count; k++) {
      own = min_pair(own, costs.pairs[k]);
    }
    const u32 swap_halves = 0x1032;
    least = warp_min(min_pair(own, pick_bytes(own, 0, swap_halves)));
  }
};

// cross_group extends a path over a group, and stores its costs there.
template <int N, Direction direction>
DEVICE void cross_group(Path<N> &path, const Costs<N> (&matching)[group_pixels], u32 *stored, int group) {
  constexpr int pixels = direction == downward || direction == upward ? 1 : group_pixels;
  Costs<N> costs[pixels];
#pragma unroll
  for (int i = 0; i < pixels; i++) {
    int pixel = direction == leftward ? pixels - 1 - i : i;
    path.advance(pixels == 1 ? mean_of(matching) : matching[pixel]);
    costs[pixel] = path.costs;
  }

  Packed<N, pixels> packed;
  packed.pack(costs);
  packed.store(stored, group);
}

// walk follows a row, or a column of groups, from one end to the other.
template <int N, Direction direction> DEVICE void walk(const Matcher &m, int line) {
  constexpr bool is_vertical = direction == downward || direction == upward;
  constexpr bool is_forward = direction == downward || direction == rightward;
  constexpr int sign = is_forward ? 1 : -1;
  constexpr int step_x = is_vertical ? 0 : sign;
  constexpr int step_y = is_vertical ? sign : 0;

  int groups_per_row = m.padded_width / group_pixels;
  int steps = is_vertical ? m.height : groups_per_row;
  int start = is_forward ? 0 : steps - 1;
  int x = is_vertical ? line : start;
  int y = is_vertical ? start : line;

  int index = census_index(m, x * group_pixels, y);
  int index_step = census_index(m, step_x * group_pixels, step_y) - census_index(m, 0, 0);
  int group = y * groups_per_row + x;
  int group_step = step_y * groups_per_row + step_x;

  // The costs of matching are computed one step before they are used, while the warp would wait for a reduction.
  Window<N> first;
  first.load(m, index);
  index += index_step;
  Costs<N> matching[group_pixels];
  first.match(matching);

  // Each window is loaded some steps before it is used. The last ones come from the census's spare rows.
  Window<N> windows[windows_ahead];
#pragma unroll
  for (Window<N> &window : windows) {
    window.load(m, index);
    index += index_step;
  }

  Path<N> path;
  for (;;) {
#pragma unroll
    for (Window<N> &window : windows) {
      cross_group<N, direction>(path, matching, m.paths[direction], group);
      window.match(matching);
      window.load(m, index);

      index += index_step;
      group += group_step;
      steps--;
      if (steps == 0) {
        return;
      }
    }
  }
}

// follow_paths has a block for each walk.
template <int N> DEVICE void follow_paths(const Matcher &m) {
  int columns = m.padded_width / group_pixels;
  int line = blockIdx.x;
  if (line < columns) {
    walk<N, downward>(m, line);
  } else if (line < 2 * columns) {
    walk<N, upward>(m, line - columns);
  } else if (line < 2 * columns + m.height) {
    walk<N, rightward>(m, line - 2 * columns);
  } else {
    walk<N, leftward>(m, line - 2 * columns - m.height);
  }
}

}  // namespace stereo
