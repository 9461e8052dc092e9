// This kernel encodes a frame that is predicted from the one before it.
#pragma once
#include "residual.cuh"
#include "search.cuh"

namespace h264 {

DEVICE void predict_luma(const Search &search, const Area &area, const Match &match, const Block &b,
                         Samples &prediction) {
  bool is_whole = match.quarters.x == 0 && match.quarters.y == 0;
  Shifted between = shifted(search.patch, match.quarters);
#pragma unroll
  for (int i = 0; i < block_samples; i++) {
    int x = b.column * block_side + i % block_side;
    int y = b.row * block_side + i / block_side;
    if (is_whole) {
      prediction[i] = read_only(area.previous.at(area.x + match.pixels.x + x, area.y + match.pixels.y + y));
    } else {
      prediction[i] = between.at(x, y);
    }
  }
}

DEVICE int mix_by_eighths(int first, int second, int eighths) { return first * (8 - eighths) + second * eighths; }

// predict_chroma interpolates linearly, by section 8.4.2.2.2. A quarter of a pixel is an eighth of a chroma sample.
DEVICE void predict_chroma(const Plane &previous, Motion eighths, const Block &b, Samples &prediction) {
#pragma unroll
  for (int i = 0; i < block_samples; i++) {
    int x = b.x + i % block_side + (eighths.x >> 3);
    int y = b.y + i / block_side + (eighths.y >> 3);
    int upper = mix_by_eighths(previous.clamped(x, y), previous.clamped(x + 1, y), eighths.x & 7);
    int lower = mix_by_eighths(previous.clamped(x, y + 1), previous.clamped(x + 1, y + 1), eighths.x & 7);
    prediction[i] = (mix_by_eighths(upper, lower, eighths.y & 7) + 32) >> 6;
  }
}

DEVICE void encode_inter(const Encoder &e, int column, int row) {
  SHARED Search search;
  Macroblock &m = e.macroblocks[row * e.columns + column];
  Block b = own_block(column, row);
  u32 previous = e.control->header.number - 1;

  Area area = {decoded_plane(e, previous, 0), column * macroblock_side, row * macroblock_side};
  Match match = find_motion(e, search, area, m.motion);
  Motion motion = {(short)(4 * match.pixels.x + match.quarters.x), (short)(4 * match.pixels.y + match.quarters.y)};
  if (threadIdx.x == 0) {
    m.motion = motion;
  }

  Samples prediction;
  if (b.plane == 0) {
    predict_luma(search, area, match, b, prediction);
  } else {
    predict_chroma(decoded_plane(e, previous, b.plane), motion, b, prediction);
  }
  encode_residual(e, m, b, prediction, false);
}

}  // namespace h264

// h264_predicted has a block of threads for each macroblock.
KERNEL h264_predicted(h264::Encoder e) { h264::encode_inter(e, blockIdx.x, blockIdx.y); }
