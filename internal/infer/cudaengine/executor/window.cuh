// These kernels keep the channels apart: depthwise convolutions and pools. Each thread computes one
// quad of the output. Quad is Float4 or HalfQuad, the type of the input.
#pragma once
#include "layer.cuh"

namespace net {

// Output is the quad that a thread computes.
struct Output {
  int pixel, quad;
  Pair corner;
};

DEVICE Output own_output(const Layer &l) {
  Division index = divide(thread_x(), l.in_quads);
  return {index.quotient, index.remainder, window_corner(l, index.quotient)};
}

// depthwise takes the window in patches of 3x3, whose loads are in flight together.
template <class Quad> DEVICE void depthwise(const Layer &l) {
  constexpr int side = 3;
  Output own = own_output(l);
  Float4 sum = read_only(l.bias + own.quad);
  wait_for_earlier_kernels();

#pragma unroll 1
  for (int top = 0; top < l.size.y; top += side) {
#pragma unroll 1
    for (int left = 0; left < l.size.x; left += side) {
      Quad in[side * side];
      Float4 weights[side * side];
#pragma unroll
      for (int n = 0; n < side * side; n++) {
        int y = top + n / side;
        int x = left + n % side;
        bool in_window = (y < l.size.y) & (x < l.size.x);
        int in_y = own.corner.y + y * l.dilation.y;
        int in_x = own.corner.x + x * l.dilation.x;
        in[n] = read_padded<Quad>(l, in_y, in_x, own.quad, in_window);
        weights[n] = read_only(l.weights + (in_window ? (y * l.size.x + x) * l.in_quads.value + own.quad : 0));
      }
#pragma unroll
      for (int n = 0; n < side * side; n++) {
        sum += widen(in[n]) * weights[n];
      }
    }
  }
  finish<Quad>(l, own.pixel, own.quad, sum);
}

// Span is a range of rows or columns, from first up to end.
struct Span {
  int first, end;
};

// clip returns the part of a window's side that lies from low up to high.
DEVICE Span clip(int corner, int size, int low, int high) { return {max_of(corner, low), min_of(corner + size, high)}; }

template <class Quad> DEVICE void average_pool(const Layer &l, bool counts_padding) {
  Output own = own_output(l);
  Span rows = clip(own.corner.y, l.size.y, 0, l.in_size.y);
  Span columns = clip(own.corner.x, l.size.x, 0, l.in_size.x);
  wait_for_earlier_kernels();

  Float4 sum = {};
  for (int y = rows.first; y < rows.end; y++) {
    for (int x = columns.first; x < columns.end; x++) {
      sum += widen(*input_quad<Quad>(l, y, x, own.quad));
    }
  }

  if (counts_padding) {
    rows = clip(own.corner.y, l.size.y, -l.pad.y, l.in_size.y + l.pad_end.y);
    columns = clip(own.corner.x, l.size.x, -l.pad.x, l.in_size.x + l.pad_end.x);
  }
  float area = (rows.end - rows.first) * (columns.end - columns.first);
  finish<Quad>(l, own.pixel, own.quad, sum / area);
}

// max_pool takes the window in patches too. Where a patch hangs over, it reads the last pixel again.
template <class Quad, int side> DEVICE void max_pool(const Layer &l) {
  Output own = own_output(l);
  Span rows = clip(own.corner.y, l.size.y, 0, l.in_size.y);
  Span columns = clip(own.corner.x, l.size.x, 0, l.in_size.x);
  wait_for_earlier_kernels();

  Float4 largest = Float4{} - __builtin_inff();
#pragma unroll 1
  for (int top = rows.first; top < rows.end; top += side) {
#pragma unroll 1
    for (int left = columns.first; left < columns.end; left += side) {
      Quad in[side * side];
#pragma unroll
      for (int n = 0; n < side * side; n++) {
        int y = min_of(top + n / side, rows.end - 1);
        int x = min_of(left + n % side, columns.end - 1);
        in[n] = *input_quad<Quad>(l, y, x, own.quad);
      }
#pragma unroll
      for (int n = 0; n < 4 * side * side; n++) {
        largest[n % 4] = __builtin_fmaxf(largest[n % 4], widen(in[n / 4])[n % 4]);
      }
    }
  }
  finish<Quad>(l, own.pixel, own.quad, largest);
}

}  // namespace net

KERNEL LAUNCH_BOUNDS(128) net_depthwise_float(net::Layer l) { net::depthwise<Float4>(l); }
KERNEL LAUNCH_BOUNDS(128) net_depthwise_half(net::Layer l) { net::depthwise<net::HalfQuad>(l); }
KERNEL LAUNCH_BOUNDS(128) net_max_pool_float(net::Layer l) { net::max_pool<Float4, 5>(l); }
KERNEL LAUNCH_BOUNDS(128) net_max_pool_half(net::Layer l) { net::max_pool<net::HalfQuad, 5>(l); }
KERNEL LAUNCH_BOUNDS(128) net_small_max_pool_float(net::Layer l) { net::max_pool<Float4, 3>(l); }
KERNEL LAUNCH_BOUNDS(128) net_small_max_pool_half(net::Layer l) { net::max_pool<net::HalfQuad, 3>(l); }
KERNEL net_average_pool_float(net::Layer l, int counts_padding) { net::average_pool<Float4>(l, counts_padding); }
KERNEL net_average_pool_half(net::Layer l, int counts_padding) { net::average_pool<net::HalfQuad>(l, counts_padding); }
