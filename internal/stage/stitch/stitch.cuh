// These are the types that the stage's kernels share. stitch.go explains the fields.
#pragma once
#include "internal/stage/sampler/colours.cuh"

enum { max_cameras = 8, cell_width = 32, gain_bits = 12, weight_bits = 7, channels = 3, highlight = 239 };

struct Source {
  Frame frame;
  Grid grid;
  const u8 *weights;
};

struct Stitch {
  Source sources[max_cameras];
  const u8 *cells;
  int *gains;
  u8 *rgb;
  int cameras;
  int width, height;
  int cells_per_row;
};

DEVICE int channel_of(u32 colour, int channel) { return (colour >> (8 * channel)) & 255; }
