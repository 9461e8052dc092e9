// These kernels encode a key frame. Each macroblock continues the decoded pixels of just one neighbour, so that the
// rows need not wait for each other.
#pragma once
#include "residual.cuh"

namespace h264 {

enum { grey = 128 };

DEVICE void encode_intra(const Encoder &e, int column, int row) {
  Block b = own_block(column, row);
  Plane decoded = decoded_plane(e, e.control->header.number, b.plane);
  int left_of_macroblock = b.x - b.column * block_side - 1;
  int above_macroblock = b.y - b.row * block_side - 1;

  Samples prediction;
#pragma unroll
  for (int i = 0; i < block_samples; i++) {
    if (column > 0) {
      prediction[i] = *decoded.at(left_of_macroblock, b.y + i / block_side);
    } else if (row > 0) {
      prediction[i] = *decoded.at(b.x + i % block_side, above_macroblock);
    } else {
      prediction[i] = grey;
    }
  }
  encode_residual(e, e.macroblocks[row * e.columns + column], b, prediction, true);
}

}  // namespace h264

// h264_key_column is one block of threads, which goes down the first column of macroblocks.
KERNEL h264_key_column(h264::Encoder e) {
  for (int row = 0; row < e.rows; row++) {
    h264::encode_intra(e, 0, row);
  }
}

// h264_key_rows then has a block of threads for the rest of each row.
KERNEL h264_key_rows(h264::Encoder e) {
  for (int column = 1; column < e.columns; column++) {
    h264::encode_intra(e, column, blockIdx.y);
  }
}
