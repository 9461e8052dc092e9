// This is the memory that the motion kernels share. params.go mirrors it, and explains the fields.
#pragma once
#include "internal/stage/sampler/sampler.cuh"

enum {
  blobs_per_word = 8,
  fixed_bits = 12,
  fixed_one = 1 << fixed_bits,
  level_bits = 8,
  one_level = 1 << level_bits,
  white = 255 * one_level,
  regions_per_side = 4,
  region_count = regions_per_side * regions_per_side,
  search_radius = 10,
  search_side = 2 * search_radius + 1,
  offset_count = search_side * search_side,
  turn_bits = 16,
};

struct alignas(8) Pixel {
  u16 background, noise;
  u16 still_frames;
  u8 luma;
};

struct History {
  u32 replaced_in, appeared_in;
  u16 former, appearances;
};

// Position is point in params.go. Unlike the sampler's Point, it is in whole pixels.
struct Position {
  int x, y;
};

struct Shift {
  Position offset;
  int turn;
};

struct RegionMatches {
  int edges, strong_edges;
  int scores[offset_count];
};

struct alignas(8) RowLight {
  int gain, inverse_gain;
  int low_gain, high_gain;
  int low_addition, high_addition;
};

struct PixelCounts {
  u32 all, relit, unexplained, foreground;
};

struct alignas(16) Scene {
  PixelCounts counts;
  u32 frame;
  int noise_rate;
  int sudden_frames, recovery_frames, relit_frames, restless_frames;
  u32 ghost_in;
  Shift shift;
  Position search_centre;
  int steady_frames, recentre, lost;
  int box_count;
  int restless;
};

struct alignas(8) Blob {
  int left, top, right, bottom;
  int area, changed, unsettled, suspect;
  int outline, novel_outline, novelty;
  int contrast, beside_ghost;
};

struct alignas(16) Box {
  u16 left, top, width, height;
  u32 standing;
};

struct Layer {
  u32 *marked, *cleaned, *changed;
  int *parents;
  Blob *blobs;
};

struct Motion {
  Frame source;
  const int *columns, *rows;
  u8 *lumas, *expected;
  Pixel *pixels;
  History *histories;
  Scene *scene;
  RegionMatches *matches;
  RowLight *lights;
  Layer moving, standing;
  const u32 *watched;
  u32 *near_moving, *unsettled, *suspect, *novel, *familiar;
  Box *boxes;
  int width, height;
  int words_per_row;
  int turn_step;
  int threshold, learning_rate, settle_frames, light_change, min_area;
};

DEVICE Position operator+(Position a, Position b) { return {a.x + b.x, a.y + b.y}; }
DEVICE Position operator-(Position a, Position b) { return {a.x - b.x, a.y - b.y}; }
DEVICE bool operator==(Position a, Position b) { return a.x == b.x && a.y == b.y; }
DEVICE bool operator==(Shift a, Shift b) { return a.offset == b.offset && a.turn == b.turn; }

DEVICE int index_of(const Motion &m, Position at) { return at.y * m.width + at.x; }
DEVICE bool contains(const Motion &m, Position at) { return (u32)at.x < (u32)m.width && (u32)at.y < (u32)m.height; }
DEVICE int word_index_of(const Motion &m, Position at) { return at.y * m.words_per_row + (at.x >> 5); }
DEVICE bool bit_at(const Motion &m, const u32 *plane, Position at) {
  return (plane[word_index_of(m, at)] >> (at.x & 31)) & 1;
}

// With max_of(v, -v), the driver's compiler for Hopper drops the negation if the result goes into
// another max_of. The builtin becomes an instruction of its own.
DEVICE int magnitude(int v) { return __builtin_abs(v); }
DEVICE int distance_outside(int value, int low, int high) { return max_of(max_of(low - value, value - high), 0); }
DEVICE int whole_levels(int level) { return (level + one_level / 2) >> level_bits; }

// add_if_any saves most atomic operations, which would run one after another on one word.
DEVICE void add_if_any(int *sum, int value) {
  if (value != 0) {
    atomic_add(sum, value);
  }
}

// thread_in_block numbers the threads of a block whose width is 32.
DEVICE int thread_in_block() { return threadIdx.y * 32 + threadIdx.x; }
