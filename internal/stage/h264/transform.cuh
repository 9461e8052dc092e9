// This file has H.264's transform of a block, and the quantisation of its coefficients. The way back must give
// exactly what a decoder gets, by section 8.5 of the standard.
#pragma once
#include "frame.cuh"

namespace h264 {

// forward_line transforms four values that lie step apart.
DEVICE void forward_line(int *v, int step) {
  int outer_sum = v[0] + v[3 * step];
  int inner_sum = v[step] + v[2 * step];
  int outer_difference = v[0] - v[3 * step];
  int inner_difference = v[step] - v[2 * step];
  v[0] = outer_sum + inner_sum;
  v[step] = 2 * outer_difference + inner_difference;
  v[2 * step] = outer_sum - inner_sum;
  v[3 * step] = outer_difference - 2 * inner_difference;
}

DEVICE void inverse_line(int *v, int step) {
  int even_sum = v[0] + v[2 * step];
  int even_difference = v[0] - v[2 * step];
  int odd_sum = v[step] + (v[3 * step] >> 1);
  int odd_difference = (v[step] >> 1) - v[3 * step];
  v[0] = even_sum + odd_sum;
  v[step] = even_difference + odd_difference;
  v[2 * step] = even_difference - odd_difference;
  v[3 * step] = even_sum - odd_sum;
}

DEVICE void forward_transform(Samples &block) {
#pragma unroll
  for (int row = 0; row < block_side; row++) {
    forward_line(block + row * block_side, 1);
  }
#pragma unroll
  for (int column = 0; column < block_side; column++) {
    forward_line(block + column, block_side);
  }
}

DEVICE void inverse_transform(Samples &block) {
#pragma unroll
  for (int row = 0; row < block_side; row++) {
    inverse_line(block + row * block_side, 1);
  }
#pragma unroll
  for (int column = 0; column < block_side; column++) {
    inverse_line(block + column, block_side);
  }
#pragma unroll
  for (int i = 0; i < block_samples; i++) {
    block[i] = (block[i] + 32) >> 6;
  }
}

// hadamard_sign returns an element of the 4x4 Hadamard matrix, whose rows are ++++, ++--, +--+ and +-+-. The first
// halves of its rows 0 and 2 are the 2x2 matrix.
DEVICE int hadamard_sign(int row, int column) {
  const u32 is_negative = 0b1010'0110'1100'0000;
  return is_negative >> (4 * row + column) & 1 ? -1 : 1;
}

// hadamard returns a block's element of the transform of a matrix that has a value for each block of its plane. The
// same transform leads back.
DEVICE int hadamard(const int *matrix, const Block &b) {
  int stretch = 4 / b.across;
  int sum = 0;
  for (int row = 0; row < b.across; row++) {
    for (int column = 0; column < b.across; column++) {
      int sign = hadamard_sign(b.row * stretch, row) * hadamard_sign(b.column * stretch, column);
      sum += sign * matrix[row * b.across + column];
    }
  }
  return sum;
}

// odd_coordinates selects the multiplier and the scale of a coefficient.
DEVICE int odd_coordinates(int index) { return index % 2 + index / block_side % 2; }

// quantise returns a coefficient's level. The transform of the DC coefficients has made them extra_bits larger.
DEVICE int quantise(const Quantiser &q, int coefficient, int index, int extra_bits) {
  int scaled = abs_diff(coefficient, 0) * q.multipliers[odd_coordinates(index)];
  int magnitude = (scaled + (q.rounding << extra_bits)) >> (q.shift + extra_bits);
  return coefficient < 0 ? -magnitude : magnitude;
}

// dequantise is exact for any QP from 12 on.
DEVICE int dequantise(const Quantiser &q, int level, int index, int extra_bits) {
  return level * q.scales[odd_coordinates(index)] >> extra_bits;
}

}  // namespace h264
