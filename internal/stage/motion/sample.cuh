// This kernel reads the frame at the working resolution. sample_cpu.go is the CPU version.
#pragma once
#include "shake.cuh"

// sample_tile has a block for each tile, and a thread for each pixel. It also matches the tile's
// edges, while its luma is in shared memory.
template <u8 sample(const Frame &, Point)> DEVICE void sample_tile(const Motion &m) {
  SHARED Tile tile;
  // This is read first, so that its load overlaps with those of the frame.
  Position search_centre = m.scene->search_centre;

  Position at = {thread_x(), thread_y()};
  if (contains(m, at)) {
    int index = index_of(m, at);
    int background = m.pixels[index].background;
    bool usable = bit_at(m, m.watched, at) > bit_at(m, m.moving.cleaned, at);
    u8 luma = sample(m.source, {m.columns[at.x], m.rows[at.y]});
    m.lumas[index] = luma;
    m.expected[index] = whole_levels(background);
    tile.lumas[threadIdx.y][threadIdx.x] = luma;
    tile.usable[threadIdx.y][threadIdx.x] = usable;
  }

  // Each blob must be its own root before motion_connect begins.
  if (at.y < m.height && threadIdx.x < blobs_per_word) {
    int blob = word_index_of(m, at) * blobs_per_word + threadIdx.x;
    m.moving.parents[blob] = blob;
    m.standing.parents[blob] = blob;
  }
  match_tile(m, tile, search_centre);
}

KERNEL motion_sample(Motion m) { sample_tile<luma_at>(m); }
KERNEL motion_sample_raw(Motion m) { sample_tile<raw_luma_at>(m); }
