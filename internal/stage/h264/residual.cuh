// This file quantises the residual of a macroblock, which is what differs from its prediction. It also works out
// what a decoder will make of that, because further predictions must start from the decoder's picture.
#pragma once
#include "transform.cuh"

namespace h264 {

enum {
  // A level must fit a byte. Only the hardest edges reach this limit, and they merely lose some contrast.
  max_level = 127,
  // In a predicted frame, a square of four blocks whose levels add up to no more than this holds only noise.
  noise_weight = 2,
};

// Exchange is the shared memory through which a macroblock's threads pass values. The DC values lie in raster order,
// plane after plane.
struct Exchange {
  int dc_coefficients[block_count];
  int dc_levels[block_count];
  int weights[block_count];
  int counts[block_count];
};

DEVICE int first_dc_of(const Block &b) { return b.plane == 0 ? 0 : luma_blocks + (b.plane - 1) * square_blocks; }

DEVICE int place_of(const Block &b) { return b.row * b.across + b.column; }

DEVICE int dc_extra_bits(const Block &b) { return b.across / 2; }

DEVICE void transform_residual(const Encoder &e, const Block &b, const Samples &prediction, Samples &coefficients) {
  Plane source = source_plane(e, b.plane);
#pragma unroll
  for (int i = 0; i < block_samples; i++) {
    coefficients[i] = source.clamped(b.x + i % block_side, b.y + i / block_side) - prediction[i];
  }
  forward_transform(coefficients);
}

// quantise_block replaces coefficients with their levels, and returns the sum of those without their signs.
DEVICE int quantise_block(const Quantiser &q, Samples &block) {
  int weight = 0;
#pragma unroll
  for (int i = 0; i < block_samples; i++) {
    block[i] = clamp(quantise(q, block[i], i, 0), -max_level, max_level);
    weight += abs_diff(block[i], 0);
  }
  return weight;
}

DEVICE void drop_noise(const Exchange &exchange, Samples &levels) {
  const int *square = exchange.weights + threadIdx.x / square_blocks * square_blocks;
  if (square[0] + square[1] + square[2] + square[3] > noise_weight) {
    return;
  }
#pragma unroll
  for (int i = 0; i < block_samples; i++) {
    levels[i] = 0;
  }
}

// zigzag_index returns where the level at a place of a block is stored. It is the inverse of the standard's Table 8-13.
DEVICE int zigzag_index(int place) {
  const u64 digits = 0xFEA9'DB83'C742'6510;
  return digits >> (4 * place) & 15;
}

// store_levels returns the number of levels that are not zero.
DEVICE int store_levels(Macroblock &m, const Samples &levels) {
  Levels bytes;
  int count = 0;
#pragma unroll
  for (int i = 0; i < block_samples; i++) {
    bytes.at[zigzag_index(i)] = levels[i];
    count += levels[i] != 0;
  }

  m.counts[threadIdx.x] = count;
  if (count > 0) {
    m.blocks[threadIdx.x] = bytes;
  }
  return count;
}

DEVICE void store_dc_level(Macroblock &m, const Block &b, int level) {
  if (b.plane == 0) {
    m.luma_dc[zigzag_index(place_of(b))] = level;
  } else {
    m.chroma_dc[b.plane - 1][place_of(b)] = level;
  }
}

DEVICE void store_decoded(const Encoder &e, const Block &b, const Samples &prediction, const Samples &residual) {
  Plane decoded = decoded_plane(e, e.control->header.number, b.plane);
#pragma unroll
  for (int row = 0; row < block_side; row++) {
    u32 word = 0;
#pragma unroll
    for (int column = 0; column < block_side; column++) {
      int i = row * block_side + column;
      word |= (u32)clamp(prediction[i] + residual[i], 0, 255) << (8 * column);
    }
    *(u32 *)decoded.at(b.x, b.y + row) = word;
  }
}

// count_levels adds a macroblock's levels to the frame's, from which the host estimates the bit rate.
DEVICE void count_levels(const Encoder &e, const Exchange &exchange) {
  int total = 0;
  for (int block = 0; block < block_count; block++) {
    total += exchange.counts[block];
  }
  if (total > 0) {
    atomic_add(&e.control->level_count, total);
  }
}

// encode_residual must be called by all threads. When it returns, each can read the whole decoded macroblock.
DEVICE void encode_residual(const Encoder &e, Macroblock &m, const Block &b, const Samples &prediction, bool is_key) {
  SHARED Exchange exchange;
  const Quantiser q = b.plane == 0 ? e.control->luma : e.control->chroma;
  bool keeps_dc_apart = is_key || b.plane > 0;
  int first_dc = first_dc_of(b);

  Samples block;
  transform_residual(e, b, prediction, block);
  if (keeps_dc_apart) {
    exchange.dc_coefficients[first_dc + place_of(b)] = block[0];
    block[0] = 0;
  }
  exchange.weights[threadIdx.x] = quantise_block(q, block);
  sync_block();

  if (!is_key) {
    drop_noise(exchange, block);
  }
  int count = store_levels(m, block);
  if (keeps_dc_apart) {
    int level = quantise(q, hadamard(exchange.dc_coefficients + first_dc, b), 0, dc_extra_bits(b));
    exchange.dc_levels[first_dc + place_of(b)] = level;
    store_dc_level(m, b, level);
    count += level != 0;
  }
  exchange.counts[threadIdx.x] = count;
  sync_block();

#pragma unroll
  for (int i = 0; i < block_samples; i++) {
    block[i] = dequantise(q, block[i], i, 0);
  }
  if (keeps_dc_apart) {
    block[0] = dequantise(q, hadamard(exchange.dc_levels + first_dc, b), 0, dc_extra_bits(b));
  }
  inverse_transform(block);
  store_decoded(e, b, prediction, block);
  if (threadIdx.x == 0) {
    count_levels(e, exchange);
  }
  sync_block();
}

}  // namespace h264
