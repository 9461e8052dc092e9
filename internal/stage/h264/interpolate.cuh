// This file gives the luma of the previous frame between its pixels, exactly as section 8.4.2.2.1 of the standard
// does. A filter of six taps makes the samples halfway between pixels. Those at quarters are the mean of two others.
#pragma once
#include "frame.cuh"

namespace h264 {

enum {
  // A patch reaches half a pixel past each side of a macroblock, and has two samples for each pixel.
  patch_side = 2 * macroblock_side + 1,
  // The filter reads this many pixels further to each side.
  filter_reach = 3,
  window_side = macroblock_side + 2 * filter_reach,
};

// Patch is the shared memory that holds an area of the previous frame, and the steps towards it.
struct Patch {
  u8 window[window_side][window_side];
  short widened[window_side][patch_side];
  u8 halves[patch_side][patch_side];
};

// filter returns 32 times a sample of a line of the patch, given that line's values in the window.
template <class T> DEVICE int filter(const T *line, int step, int index) {
  const T *taps = line + index / 2 * step;
  if (index % 2 == 1) {
    return 32 * taps[3 * step];
  }
  int outer = taps[0] + taps[5 * step];
  int middle = taps[step] + taps[4 * step];
  int inner = taps[2 * step] + taps[3 * step];
  return outer - 5 * middle + 20 * inner;
}

// fill_patch must be called by all threads. x and y are the area's top left pixel.
DEVICE void fill_patch(Patch &patch, const Plane &previous, int x, int y) {
  int own = threadIdx.x;
  if (own < window_side) {
    for (int row = 0; row < window_side; row++) {
      patch.window[row][own] = previous.clamped(x + own - filter_reach, y + row - filter_reach);
    }
  }
  sync_block();

  if (own < window_side) {
#pragma unroll
    for (int column = 0; column < patch_side; column++) {
      patch.widened[own][column] = filter(patch.window[own], 1, column);
    }
  }
  sync_block();

  for (int column = own; column < patch_side; column += block_count) {
#pragma unroll
    for (int row = 0; row < patch_side; row++) {
      int sum = filter(&patch.widened[0][column], patch_side, row);
      patch.halves[row][column] = clamp((sum + 512) >> 10, 0, 255);
    }
  }
  sync_block();
}

// Shifted reads a patch, moved by up to two quarters of a pixel in each direction.
struct Shifted {
  const u8 *first, *second;

  DEVICE int at(int x, int y) const {
    int offset = 2 * (y * patch_side + x);
    return (first[offset] + second[offset] + 1) / 2;
  }
};

DEVICE Shifted shifted(const Patch &patch, Motion quarters) {
  int left = (quarters.x + 2) / 2;
  int right = (quarters.x + 3) / 2;
  int top = (quarters.y + 2) / 2;
  int bottom = (quarters.y + 3) / 2;

  // Of two diagonals, the standard takes the one without a whole pixel.
  if ((left + top) % 2 == 0) {
    return {&patch.halves[top][right], &patch.halves[bottom][left]};
  }
  return {&patch.halves[top][left], &patch.halves[bottom][right]};
}

}  // namespace h264
