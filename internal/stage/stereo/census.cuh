// The first step describes each pixel by its census. census_cpu.go is the CPU version.
#pragma once
#include "stereo.cuh"

namespace stereo {

enum { census_radius = 3, census_block_width = 32, census_block_height = 16 };

struct LumaTile {
  enum { width = census_block_width + 2 * census_radius, height = census_block_height + 2 * census_radius };
  int at[height][width];
};

DEVICE bool is_in_census(int dx, int dy) {
  bool is_near_diagonal = dx * dx == dy * dy && dx != 0 && dx * dx < census_radius * census_radius;
  return (dx + dy) % 2 != 0 || is_near_diagonal;
}

// census_of takes the position of a pixel in its block.
DEVICE u32 census_of(const LumaTile &tile, int x, int y) {
  int centre = tile.at[y + census_radius][x + census_radius];
  u32 bits = 0;
#pragma unroll
  for (int dy = -census_radius; dy <= census_radius; dy++) {
#pragma unroll
    for (int dx = -census_radius; dx <= census_radius; dx++) {
      if (is_in_census(dx, dy)) {
        u32 difference = tile.at[y + census_radius + dy][x + census_radius + dx] - centre;
        bits = bits << 1 | difference >> 31;
      }
    }
  }
  return bits;
}

// load_luma fills the tile of a block. Beyond the picture, it repeats the border.
DEVICE void load_luma(const Matcher &m, const u8 *picture, LumaTile &tile) {
  int left = blockIdx.x * census_block_width - census_radius;
  int top = blockIdx.y * census_block_height - census_radius;
  int first = threadIdx.y * census_block_width + threadIdx.x;

  for (int i = first; i < LumaTile::width * LumaTile::height; i += census_block_width * census_block_height) {
    int column = i % LumaTile::width;
    int row = i / LumaTile::width;
    int x = clamp(left + column, 0, m.width - 1);
    int y = clamp(top + row, 0, m.height - 1);
    const u8 *rgb = picture + 3 * (y * m.width + x);
    tile.at[row][column] = 77 * read_only(rgb) + 150 * read_only(rgb + 1) + 29 * read_only(rgb + 2);
  }
}

// write_census has a thread for each pixel. blockIdx.z is 0 for the left picture, and 1 for the right one.
DEVICE void write_census(const Matcher &m) {
  bool is_right = blockIdx.z == 1;
  SHARED LumaTile tile;
  load_luma(m, is_right ? m.pictures[1] : m.pictures[0], tile);
  sync_block();

  int x = thread_x();
  int y = thread_y();
  if (y >= m.height) {
    return;
  }

  u32 *row = (is_right ? m.census[1] : m.census[0]) + census_index(m, 0, y);
  if (x < m.padded_width) {
    row[x] = census_of(tile, threadIdx.x, threadIdx.y);
  }
  if (!is_right) {
    return;
  }

  if (x < m.padded_width) {
    m.claims[y * m.padded_width + x] = no_claim;
  }
  if (blockIdx.x == 0) {
    u32 border = census_of(tile, 0, threadIdx.y);
    for (int margin = x - m.disparities; margin < 0; margin += census_block_width) {
      row[margin] = border;
    }
  }
}

}  // namespace stereo
