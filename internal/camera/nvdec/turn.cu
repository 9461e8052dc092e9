// Turns a decoded NV12 frame upright, as a video's container asks.
#include "internal/sys/cuda/prelude.cuh"

// Turn has the layout of turnArgs in output.go.
struct Turn {
  const u8 *luma;
  const u8 *chroma;
  u8 *upright_luma;
  u8 *upright_chroma;
  int pitch;
  // These describe the upright frame, whose rows have no padding. Both sides are even.
  int width;
  int height;
  // These are the fields of an imagefile.Orientation.
  int transpose;
  int flip_x;
  int flip_y;
};

// stored_offset returns where the sample at (x, y) of an upright plane of that size is stored.
DEVICE int stored_offset(const Turn &turn, int x, int y, int width, int height, int sample_bytes) {
  if (turn.flip_x) x = width - 1 - x;
  if (turn.flip_y) y = height - 1 - y;
  int column = turn.transpose ? y : x;
  int row = turn.transpose ? x : y;
  return row * turn.pitch + column * sample_bytes;
}

// turn_nv12 has a thread for each block of 2x2 upright pixels.
KERNEL turn_nv12(Turn turn) {
  int block_x = thread_x();
  int block_y = thread_y();
  if (2 * block_x >= turn.width || 2 * block_y >= turn.height) return;

  for (int y = 2 * block_y; y < 2 * block_y + 2; y++) {
    for (int x = 2 * block_x; x < 2 * block_x + 2; x++) {
      int offset = stored_offset(turn, x, y, turn.width, turn.height, 1);
      turn.upright_luma[y * turn.width + x] = read_only(turn.luma + offset);
    }
  }

  int offset = stored_offset(turn, block_x, block_y, turn.width / 2, turn.height / 2, 2);
  u8 *pair = turn.upright_chroma + block_y * turn.width + 2 * block_x;
  pair[0] = read_only(turn.chroma + offset);
  pair[1] = read_only(turn.chroma + offset + 1);
}
