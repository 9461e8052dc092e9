// This file finds a macroblock's motion. The search starts from no motion or from that in the previous frame. In each
// round, the threads then try the 24 places of a 5x5 grid around the best place so far. The places are 3 pixels apart
// in the first round, and a quarter of a pixel in the last.
#pragma once
#include "interpolate.cuh"

namespace h264 {

enum {
  grid_side = 5,
  grid_centre = 12,
  // A score holds a cost in its upper bits, and the index of a place in the grid below them.
  place_bits = 5,
  rounds = 3,
  // Only every other row is compared.
  compared_rows = macroblock_side / 2,
  word_pixels = 4,
  row_words = macroblock_side / word_pixels,
  // max_motion is in pixels. The headers of the stream promise it.
  max_motion = 120,
};

// Search is the shared memory of a search.
struct Search {
  alignas(16) u32 wanted[compared_rows][row_words];
  // These are the rows' differences without motion, and with the previous frame's.
  int start_differences[2][compared_rows];
  int best_scores[rounds];
  Patch patch;
};

// Area is where a macroblock lies in the luma of the previous frame.
struct Area {
  Plane previous;
  int x, y;
};

// Match is a motion with its cost.
struct Match {
  Motion pixels;
  // quarters is added to that. If it is not zero, the search's patch holds the area at pixels.
  Motion quarters;
  int cost;
};

// within_picture shortens a motion in pixels, so that the whole macroblock can be read.
DEVICE Motion within_picture(const Area &area, Motion motion) {
  int x = clamp(motion.x, -area.x, area.previous.width - macroblock_side - area.x);
  int y = clamp(motion.y, -area.y, area.previous.height - macroblock_side - area.y);
  return {(short)clamp(x, -max_motion, max_motion), (short)clamp(y, -max_motion, max_motion)};
}

// row_difference loads aligned words, and picks the pixels from them. The last word may lie in the chroma.
DEVICE int row_difference(const Search &search, const Area &area, Motion motion, int row) {
  int x = area.x + motion.x;
  int misalignment = x % word_pixels;
  const u32 *words = (const u32 *)area.previous.at(x - misalignment, area.y + motion.y + 2 * row);
  u32 digits = 0x3210 + 0x1111 * misalignment;

  int sum = 0;
#pragma unroll
  for (int i = 0; i < row_words; i++) {
    u32 found = pick_bytes(read_only(words + i), read_only(words + i + 1), digits);
    sum += byte_differences(search.wanted[row][i], found);
  }
  return sum;
}

// word_of packs four pixels, of which pixel_at gives each by its column in the macroblock.
template <class F> DEVICE u32 word_of(int word, F pixel_at) {
  u32 pixels = 0;
#pragma unroll
  for (int i = 0; i < word_pixels; i++) {
    pixels |= (u32)pixel_at(word * word_pixels + i) << (8 * i);
  }
  return pixels;
}

DEVICE int difference_at_pixels(const Search &search, const Area &area, Motion motion) {
  int sum = 0;
  for (int row = 0; row < compared_rows; row++) {
    sum += row_difference(search, area, motion, row);
  }
  return sum;
}

DEVICE int difference_at_quarters(const Search &search, Motion quarters) {
  Shifted found = shifted(search.patch, quarters);
  int sum = 0;
  for (int row = 0; row < compared_rows; row++) {
#pragma unroll
    for (int i = 0; i < row_words; i++) {
      sum += byte_differences(search.wanted[row][i], word_of(i, [&](int x) { return found.at(x, 2 * row); }));
    }
  }
  return sum;
}

DEVICE int sum_of(const int (&differences)[compared_rows]) {
  int sum = 0;
  for (int difference : differences) {
    sum += difference;
  }
  return sum;
}

// begin_search returns the better of no motion and the previous one.
DEVICE Match begin_search(const Encoder &e, Search &search, const Area &area, Motion previous) {
  int row = threadIdx.x;
  if (row < compared_rows) {
    Plane source = source_plane(e, 0);
#pragma unroll
    for (int i = 0; i < row_words; i++) {
      search.wanted[row][i] = word_of(i, [&](int x) { return source.clamped(area.x + x, area.y + 2 * row); });
    }
    search.start_differences[0][row] = row_difference(search, area, Motion{}, row);
    search.start_differences[1][row] = row_difference(search, area, previous, row);
  }
  if (threadIdx.x < rounds) {
    search.best_scores[threadIdx.x] = __INT_MAX__;
  }
  sync_block();

  Match still = {{}, {}, sum_of(search.start_differences[0])};
  Match onwards = {previous, {}, sum_of(search.start_differences[1]) + e.control->motion_penalty};
  return onwards.cost < still.cost ? onwards : still;
}

DEVICE int own_place() { return threadIdx.x < grid_centre ? threadIdx.x : threadIdx.x + 1; }

DEVICE Motion grid_point(Motion centre, int spacing, int place) {
  int x = centre.x + (place % grid_side - grid_side / 2) * spacing;
  int y = centre.y + (place / grid_side - grid_side / 2) * spacing;
  return {(short)x, (short)y};
}

// best_place must be called by all threads, each with the cost of its own place. It returns the place that beats
// the match, and lowers the match's cost to that one's. If none does, it returns the grid's centre.
DEVICE int best_place(Search &search, int round, int own_cost, Match &match) {
  atomic_min(&search.best_scores[round], own_cost << place_bits | own_place());
  sync_block();

  int score = search.best_scores[round];
  if (score >> place_bits >= match.cost) {
    return grid_centre;
  }
  match.cost = score >> place_bits;
  return score % (1 << place_bits);
}

// find_motion must be called by all threads, and gives each the same answer. previous is in quarters of a pixel.
DEVICE Match find_motion(const Encoder &e, Search &search, const Area &area, Motion previous) {
  Motion start = within_picture(area, {(short)((previous.x + 2) >> 2), (short)((previous.y + 2) >> 2)});
  Match best = begin_search(e, search, area, start);
  if (best.cost <= e.control->still_difference) {
    return best;
  }

  // A motion must pay for its bits. Otherwise noise would seem to move.
  int penalty = e.control->motion_penalty;
  for (int round = 0; round < rounds - 1; round++) {
    int spacing = round == 0 ? 3 : 1;
    Motion own = within_picture(area, grid_point(best.pixels, spacing, own_place()));
    int place = best_place(search, round, penalty + difference_at_pixels(search, area, own), best);
    best.pixels = within_picture(area, grid_point(best.pixels, spacing, place));
  }

  fill_patch(search.patch, area.previous, area.x + best.pixels.x, area.y + best.pixels.y);
  int own_cost = penalty + difference_at_quarters(search, grid_point({}, 1, own_place()));
  best.quarters = grid_point({}, 1, best_place(search, rounds - 1, own_cost, best));
  return best;
}

}  // namespace h264
