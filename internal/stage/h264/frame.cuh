// This file has the data of the encoder. Its Go twins in h264.go and format/h264enc/frame.go explain the fields.
#pragma once
#include "internal/sys/cuda/prelude.cuh"

namespace h264 {

// A block of GPU threads works on one macroblock at a time. It has a thread for each block of 4x4 samples.
enum {
  macroblock_side = 16,
  block_side = 4,
  block_samples = 16,
  luma_blocks = 16,
  square_blocks = 4,
  block_count = 24,
};

struct Header {
  u32 number, since_key;
  int qp, width, height;
  int unused[3];
};

struct Motion {
  short x, y;
};

struct alignas(16) Levels {
  signed char at[block_samples];
};

struct Macroblock {
  u8 counts[block_count];
  Motion motion;
  u32 unused;
  short chroma_dc[2][square_blocks];
  short luma_dc[luma_blocks];
  Levels blocks[block_count];
};

struct Quantiser {
  int multipliers[3];
  int scales[3];
  int shift, rounding;
};

struct Control {
  Quantiser luma, chroma;
  int motion_penalty, still_difference;
  int level_count;
  int unused;
  Header header;
};

struct Encoder {
  const u8 *source;
  u8 *even_picture, *odd_picture;
  Control *control;
  Macroblock *macroblocks;
  int width, height;
  int columns, rows;
};

// Plane is one of the three planes of a picture.
struct Plane {
  u8 *samples;
  int width, height;

  DEVICE u8 *at(int x, int y) const { return samples + y * width + x; }

  // clamped repeats the outermost samples beyond the plane's edges.
  DEVICE int clamped(int x, int y) const { return read_only(at(clamp(x, 0, width - 1), clamp(y, 0, height - 1))); }
};

// plane_of takes the index 0 for luma, and 1 or 2 for chroma.
DEVICE Plane plane_of(const u8 *picture, int width, int height, int index) {
  u8 *luma = const_cast<u8 *>(picture);
  if (index == 0) {
    return {luma, width, height};
  }
  int luma_samples = width * height;
  return {luma + luma_samples + (index - 1) * (luma_samples / 4), width / 2, height / 2};
}

DEVICE Plane source_plane(const Encoder &e, int index) { return plane_of(e.source, e.width, e.height, index); }

// decoded_plane returns a plane of what a decoder makes of the frame with that number. It has whole macroblocks.
DEVICE Plane decoded_plane(const Encoder &e, u32 number, int index) {
  const u8 *picture = number % 2 == 0 ? e.even_picture : e.odd_picture;
  return plane_of(picture, e.columns * macroblock_side, e.rows * macroblock_side, index);
}

// Block is a thread's own block.
struct Block {
  int plane;
  // across is the number of blocks along the macroblock's side in this plane.
  int across;
  // column and row count blocks within the macroblock. x and y count samples within the plane.
  int column, row;
  int x, y;
};

DEVICE Block own_block(int macroblock_column, int macroblock_row) {
  int square = threadIdx.x / square_blocks;
  Block b;
  b.column = threadIdx.x % 2;
  b.row = threadIdx.x / 2 % 2;
  if (threadIdx.x < luma_blocks) {
    b.plane = 0;
    b.across = 4;
    b.column += square % 2 * 2;
    b.row += square / 2 * 2;
  } else {
    b.plane = 1 + square % 2;
    b.across = 2;
  }

  b.x = (macroblock_column * b.across + b.column) * block_side;
  b.y = (macroblock_row * b.across + b.row) * block_side;
  return b;
}

// Samples holds a block's samples or coefficients in raster order.
typedef int Samples[block_samples];

}  // namespace h264
