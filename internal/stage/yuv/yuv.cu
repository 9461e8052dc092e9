// This kernel converts RGB to planar YUV 4:2:0. Each thread takes a square of four pixels. yuv.go explains the
// fields. pixfmt.Encode is the CPU version, and gives the same bytes.
#include "internal/sys/cuda/prelude.cuh"

namespace yuv {

enum { rgb_bytes = 3, fraction_bits = 16 };

struct Weights {
  int r, g, b, offset;
};

struct Conversion {
  const u8 *rgb;
  u8 *luma, *blue, *red;
  Weights weights[3];
  int width, height;
};

// apply returns a channel's value for a pixel, in fixed point.
DEVICE int apply(const Weights &w, const u8 *pixel) {
  return w.r * (int)read_only(pixel) + w.g * (int)read_only(pixel + 1) + w.b * (int)read_only(pixel + 2) + w.offset;
}

}  // namespace yuv

KERNEL yuv_from_rgb(yuv::Conversion c) {
  using namespace yuv;
  int x = 2 * thread_x();
  int y = 2 * thread_y();
  if (x >= c.width || y >= c.height) {
    return;
  }

  int lumas[4];
  int blue = 0;
  int red = 0;
#pragma unroll
  for (int i = 0; i < 4; i++) {
    int column = min_of(x + i % 2, c.width - 1);
    int row = min_of(y + i / 2, c.height - 1);
    const u8 *pixel = c.rgb + rgb_bytes * (u32)(row * c.width + column);
    lumas[i] = apply(c.weights[0], pixel) >> fraction_bits;
    blue += apply(c.weights[1], pixel);
    red += apply(c.weights[2], pixel);
  }

  // The range is limited, so no value can exceed a byte. The output's width is even, so each pair is aligned.
  int width = c.width + c.width % 2;
  *(u16 *)(c.luma + y * width + x) = lumas[0] | lumas[1] << 8;
  *(u16 *)(c.luma + (y + 1) * width + x) = lumas[2] | lumas[3] << 8;
  int chroma_index = thread_y() * (width / 2) + thread_x();
  c.blue[chroma_index] = blue >> (fraction_bits + 2);
  c.red[chroma_index] = red >> (fraction_bits + 2);
}
