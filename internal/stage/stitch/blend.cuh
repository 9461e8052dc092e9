// The step that writes the image. blend_cpu.go is the CPU version.
#pragma once
#include "stitch.cuh"

enum { sum_shift = weight_bits + gain_bits, highlight_slope = 256 / (255 - highlight) };

DEVICE int amplify(int value, int gain) {
  int loss = max_of((1 << gain_bits) - gain, 0);
  return value * gain + max_of(value - highlight, 0) * (loss * highlight_slope);
}

// add_camera adds one camera's part to the sums of four pixels.
template <void sample(const Frame &, const Point (&)[4], u32 (&)[4])>
DEVICE void add_camera(const Stitch &s, int camera, int x, int y, int (&sums)[4][channels]) {
  const Source &source = s.sources[camera];
  u32 weights = read_only((const u32 *)(source.weights + (u32)(y * s.cells_per_row * cell_width + x)));
  int gains[channels];
  for (int c = 0; c < channels; c++) {
    gains[c] = s.gains[camera * channels + c];
  }
  Point points[4];
  points_at(source.grid, x, y, points);

  u32 colours[4] = {};
  sample(source.frame, points, colours);

#pragma unroll
  for (int i = 0; i < 4; i++) {
    int weight = (weights >> (8 * i)) & 255;
    for (int c = 0; c < channels; c++) {
      sums[i][c] += weight * amplify(channel_of(colours[i], c), gains[c]);
    }
  }
}

// blend_quad writes one thread's four pixels.
template <void sample(const Frame &, const Point (&)[4], u32 (&)[4])> DEVICE void blend_quad(const Stitch &s) {
  int x = 4 * thread_x();
  int y = thread_y();
  if (x >= s.width || y >= s.height) {
    return;
  }

  u32 cell = read_only(s.cells + (u32)(y * s.cells_per_row + x / cell_width));
  int sums[4][channels] = {};
#pragma unroll 1
  for (int camera = 0; camera < s.cameras; camera++) {
    if ((cell >> camera) & 1) {
      add_camera<sample>(s, camera, x, y, sums);
    }
  }

  u32 colours[4] = {};
#pragma unroll
  for (int i = 0; i < 4; i++) {
    for (int c = 0; c < channels; c++) {
      u32 value = min_of((sums[i][c] + (1 << (sum_shift - 1))) >> sum_shift, 255);
      colours[i] |= value << (8 * c);
    }
  }
  store_colours(s.rgb, s.width, x, y, colours);
}
