// The last step removes speckles, and writes the maps. maps_cpu.go is the CPU version.
#pragma once
#include "stereo.cuh"

namespace stereo {

enum {
  speckle_tolerance = 2 * subpixels,
  min_region_probes = 7,
  sample_step = 4,
  seen_by_left = 1,
  seen_by_right = 2,
};

// is_speckle reports whether too few pixels around one have about its disparity.
DEVICE bool is_speckle(const Matcher &m, int x, int y, int fine) {
  int similar = 0;
#pragma unroll
  for (int dy = -speckle_reach; dy <= speckle_reach; dy += speckle_step) {
    const u16 *row = m.medians + median_index(m, x, y + dy);
#pragma unroll
    for (int dx = -speckle_reach; dx <= speckle_reach; dx += speckle_step) {
      similar += (u32)(row[dx] - fine + speckle_tolerance) <= 2 * speckle_tolerance;
    }
  }
  return similar < min_region_probes;
}

// is_covered reports whether the cameras see a pixel and its match.
DEVICE bool is_covered(const Matcher &m, int x, int y, int fine) {
  const u8 *row = m.coverage + y * m.width;
  int match = max_of(x - fine / subpixels, 0);
  return (read_only(row + x) & seen_by_left) && (read_only(row + match) & seen_by_right);
}

// write_maps has a thread for each pixel.
DEVICE void write_maps(const Matcher &m) {
  int x = thread_x();
  int y = thread_y();
  if (x >= m.width || y >= m.height) {
    return;
  }

  int fine = m.medians[median_index(m, x, y)];
  bool is_known = fine != unknown && is_covered(m, x, y, fine) && !is_speckle(m, x, y, fine);

  const float not_a_number = bits_float(0x7FC00000);
  float disparity = is_known ? (float)fine / subpixels : not_a_number;
  m.disparity[y * m.width + x] = disparity;
  m.depth[y * m.width + x] = is_known ? m.depth_scale / disparity : not_a_number;

  if (x % sample_step == 0 && y % sample_step == 0) {
    int samples_per_row = (m.width + sample_step - 1) / sample_step;
    m.samples[y / sample_step * samples_per_row + x / sample_step] = disparity;
  }
}

}  // namespace stereo
