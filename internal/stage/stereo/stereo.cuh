// These declarations are shared by all kernels of the matcher. matcher.go explains them.
#pragma once
#include "internal/sys/cuda/prelude.cuh"

namespace stereo {

enum {
  small_penalty = 16,
  large_penalty = 90,
  uniqueness_percent = 5,
  subpixels = 16,
  unknown = 0xFFFF,
  no_claim = 0x7FFFFFFF,
  path_count = 4,
  // A group is two neighbouring pixels of a row. They share their vertical paths.
  group_pixels = 2,
  speckle_step = 4,
  speckle_reach = 3 * speckle_step,
};

enum Direction { downward, upward, rightward, leftward };

// Matcher mirrors matcher in matcher.go.
struct Matcher {
  const u8 *pictures[2];
  const u8 *coverage;
  u32 *census[2];
  u32 *paths[path_count];
  u16 *winners;
  int *claims;
  u16 *medians;
  float *disparity;
  float *depth;
  float *samples;
  int width, height;
  int padded_width;
  int disparities;
  float depth_scale;
  int unused;
};

// census_index returns where a pixel's census is. x can be as low as minus the number of disparities.
DEVICE int census_index(const Matcher &m, int x, int y) {
  return y * (m.disparities + m.padded_width) + m.disparities + x;
}

// median_index returns where a pixel's median is. The pixel can be up to speckle_reach outside the picture.
DEVICE int median_index(const Matcher &m, int x, int y) {
  return (y + speckle_reach) * (m.width + 2 * speckle_reach) + x + speckle_reach;
}

}  // namespace stereo
