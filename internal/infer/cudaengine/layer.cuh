// What the kernels that work on images share. They take channels in fours, called
// quads. layer.go says what the fields mean.
#pragma once
#include "function.cuh"

namespace net {

struct Pair {
  int y, x;
};

struct Layer {
  const Float4 *in, *weights, *bias, *zero;
  const float *residual;
  float *out;
  Pair in_size, in_stride, size, stride, dilation, pad, pad_end;
  int in_quads, out_width, pixels, channels, out_stride, residual_stride, whole_quads;
  int activation;
  float slope, low, high;
};

DEVICE Pair corner(const Layer &l, u32 pixel) {
  int y = pixel / (u32)l.out_width, x = pixel - y * l.out_width;
  return {y * l.stride.y - l.pad.y, x * l.stride.x - l.pad.x};
}

// read_padded chooses an address and not a value, so that there is no branch between
// a thread's loads, and all are under way together.
DEVICE Float4 read_padded(const Layer &l, int y, int x, int quad, bool wanted) {
  bool inside = wanted & ((u32)y < (u32)l.in_size.y) & ((u32)x < (u32)l.in_size.x);
  return read_only(inside ? l.in + (y * l.in_stride.y + x * l.in_stride.x + quad) : l.zero);
}

DEVICE Float4 activate(const Layer &l, Float4 v) {
  if (l.activation == leaky)
    for (int i = 0; i < 4; i++) v[i] = within(v[i] > 0 ? v[i] : v[i] * l.slope, l.low, l.high);
  else if (l.activation == hard_swish)
    for (int i = 0; i < 4; i++) v[i] = hard_gated(v[i]);
  else
    for (int i = 0; i < 4; i++) v[i] = gated(l.activation == silu ? v[i] : 1, v[i]);
  return v;
}

// finish makes a sum into a quad of the output, if there is such a one.
DEVICE void finish(const Layer &l, int pixel, int quad, Float4 v) {
  if (pixel >= l.pixels) return;
  v = activate(l, v);
  int out = pixel * l.out_stride + 4 * quad, residual = pixel * l.residual_stride + 4 * quad;
  if (quad < l.whole_quads) {
    if (l.residual) v += read_only((const Float4 *)(l.residual + residual));
    *(Float4 *)(l.out + out) = v;
    return;
  }
  for (int i = 0; i < 4; i++)
    if (4 * quad + i < l.channels) l.out[out + i] = v[i] + (l.residual ? read_only(l.residual + residual + i) : 0);
}

}  // namespace net
