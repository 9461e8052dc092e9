// The fourth step drops the pixels that the right camera cannot see, and takes a median of the others.
// medians_cpu.go is the CPU version.
#pragma once
#include "stereo.cuh"

namespace stereo {

enum {
  filter_radius = 2,
  filter_side = 2 * filter_radius + 1,
  filter_area = filter_side * filter_side,
  min_support = 8,
  filter_block_width = 32,
  filter_block_height = 8,
};

struct WinnerTile {
  enum { width = filter_block_width + 2 * filter_radius, height = filter_block_height + 2 * filter_radius };
  int at[height][width];
};

// checked_winner returns a pixel's disparity, unless another pixel has a better claim to its match.
DEVICE int checked_winner(const Matcher &m, int x, int y) {
  if (x < 0 || x >= m.width || y < 0 || y >= m.height) {
    return unknown;
  }

  int pixel = y * m.padded_width + x;
  int fine = m.winners[pixel];
  int whole = (fine + subpixels / 2) / subpixels;
  if (fine == unknown || whole > x) {
    return fine;
  }
  int claimed = m.claims[pixel - whole] & 0xFFFF;
  return abs_diff(claimed, whole) <= 1 ? fine : unknown;
}

DEVICE void load_winners(const Matcher &m, WinnerTile &tile) {
  int left = blockIdx.x * filter_block_width - filter_radius;
  int top = blockIdx.y * filter_block_height - filter_radius;
  int first = threadIdx.y * filter_block_width + threadIdx.x;

  for (int i = first; i < WinnerTile::width * WinnerTile::height; i += filter_block_width * filter_block_height) {
    int column = i % WinnerTile::width;
    int row = i / WinnerTile::width;
    tile.at[row][column] = checked_winner(m, left + column, top + row);
  }
}

// merge_runs is one round of Batcher's odd-even merge sort. It merges sorted runs of a length, by comparing
// values that are a gap apart, and goes on with the later rounds. All indices are constants, so the values
// stay in registers.
template <int run, int gap> DEVICE void merge_runs(int (&values)[filter_area]) {
#pragma unroll
  for (int i = gap % run; i + gap < filter_area; i++) {
    bool is_lower = (i - gap % run) / gap % 2 == 0;
    if (is_lower && i / (2 * run) == (i + gap) / (2 * run)) {
      int low = min_of(values[i], values[i + gap]);
      values[i + gap] = max_of(values[i], values[i + gap]);
      values[i] = low;
    }
  }

  if constexpr (gap > 1) {
    merge_runs<run, gap / 2>(values);
  } else if constexpr (2 * run < filter_area) {
    merge_runs<2 * run, 2 * run>(values);
  }
}

// supported_median returns the median of the known values, if enough of them agree with it.
DEVICE int supported_median(int (&values)[filter_area]) {
  merge_runs<1, 1>(values);

  // Unknown values come last. So the median has index i or more if the value at 2 * i is known.
  int median = values[0];
#pragma unroll
  for (int i = 1; 2 * i < filter_area; i++) {
    median = values[2 * i] != unknown ? values[i] : median;
  }

  int support = 0;
#pragma unroll
  for (int value : values) {
    support += (u32)(value - median + subpixels) <= 2 * subpixels;
  }
  return support >= min_support ? median : unknown;
}

// write_medians has a thread for each pixel.
DEVICE void write_medians(const Matcher &m) {
  SHARED WinnerTile tile;
  load_winners(m, tile);
  sync_block();

  int x = thread_x();
  int y = thread_y();
  if (x >= m.width || y >= m.height) {
    return;
  }

  int values[filter_area];
#pragma unroll
  for (int i = 0; i < filter_area; i++) {
    values[i] = tile.at[threadIdx.y + i / filter_side][threadIdx.x + i % filter_side];
  }
  m.medians[median_index(m, x, y)] = supported_median(values);
}

}  // namespace stereo
