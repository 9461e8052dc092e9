// These functions turn a raw sensor's samples into a colour at any position. raw.go explains the
// fields, and raw_cpu.go is the CPU version, which also explains the arithmetic.
#pragma once
#include "internal/sys/cuda/prelude.cuh"

#ifdef __CUDA__
DEVICE u32 read_only(const u16 *p) { return __nvvm_ldg_us(p); }
#endif

enum { raw_bytes, raw_words, raw_unaligned_words, raw_packed };
enum { colour_red, colour_green, colour_blue };
enum { max_light = (1 << 14) - 1, unit_gain = 1 << 12, unit_scale = 1 << 15 };

struct Tuning {
  int shift;
  int gains[3];
};

struct Raw {
  const u8 *data;
  Tuning *tuning;
  const u8 *curve;
  int offset, stride;
  int width, height;
  int packing;
  int mask;
  int mosaic, is_bayer;
  int lowest_sample, stretch;
  int black, span, scale;
};

DEVICE const u8 *raw_row(const Raw &r, int y) { return r.data + (u32)(r.offset + y * r.stride); }

// raw_word returns the stored value of a pixel, before it is shifted and masked.
template <int packing> DEVICE u32 raw_word(const Raw &r, int x, int y) {
  const u8 *row = raw_row(r, y);
  if (packing == raw_bytes) {
    return read_only(row + x);
  }
  if (packing == raw_words) {
    return read_only((const u16 *)row + x);
  }
  if (packing == raw_unaligned_words) {
    return read_only(row + 2 * x) | read_only(row + 2 * x + 1) << 8;
  }

  // Four bytes hold the high bits of four samples, and the fifth holds two low bits of each.
  const u8 *group = row + (x >> 2) * 5;
  u32 high = read_only(group + (x & 3)) << 2;
  u32 low = (read_only(group + 4) >> (2 * (x & 3))) & 3;
  return high | low;
}

// any_raw_word chooses the packing at run time. It is for where few pixels are read.
DEVICE u32 any_raw_word(const Raw &r, int x, int y) {
  if (r.packing == raw_bytes) {
    return raw_word<raw_bytes>(r, x, y);
  }
  if (r.packing == raw_packed) {
    return raw_word<raw_packed>(r, x, y);
  }
  return raw_word<raw_unaligned_words>(r, x, y);
}

// mirror reflects a coordinate into the frame, onto a pixel of the same colour.
DEVICE int mirror(int v, int size) {
  if (v < 0) {
    v = -v;
  } else if (v >= size) {
    v = 2 * size - 2 - v;
  }
  return clamp(v, 0, size - 1);
}

// colour_of returns the colour of a pixel in the mosaic.
DEVICE int colour_of(const Raw &r, int x, int y) { return (r.mosaic >> (4 * (y & 1) + 2 * (x & 1))) & 3; }

// level_of takes the sample out of a stored value, and converts it to a level.
DEVICE int level_of(const Raw &r, int word, int shift) {
  int sample = (word >> shift) & r.mask;
  int in_range = clamp(sample - r.lowest_sample, 0, 0xFFFF >> r.stretch);
  return (in_range << r.stretch) >> 1;
}

// light_of converts a level's height above black to linear light.
DEVICE u32 light_of(const Raw &r, int height) {
  return (u32)(clamp(height, 0, r.span) * r.scale + unit_scale / 2) / unit_scale;
}

// Taps locates a window on one axis.
struct Taps {
  int pixel, step, fraction;
};

// RawWindow holds the 4x4 pixels around a position, by row and then by column. The compiler leaves out
// the loads of those that are not used.
struct RawWindow {
  int at[4][4];
};

// read_inner_row reads the stored values of four pixels from x on.
template <int packing> DEVICE void read_inner_row(const Raw &r, int x, int y, int (&words)[4]) {
  if (packing != raw_packed) {
    for (int i = 0; i < 4; i++) {
      words[i] = raw_word<packing>(r, x + i, y);
    }
    return;
  }

  // The pixels lie in one group or in two. Between two, there is the first group's byte of low bits.
  const u8 *group = raw_row(r, y) + (x >> 2) * 5;
  int first = x & 3;
  u32 low_bits = read_only(group + 4) | read_only(group + (first == 0 ? 4 : 9)) << 8;
  low_bits >>= 2 * first;
  for (int i = 0; i < 4; i++) {
    u32 high_bits = read_only(group + first + i + (first + i > 3));
    words[i] = high_bits << 2 | ((low_bits >> (2 * i)) & 3);
  }
}

// read_inner_words reads the stored values of a window that lies within the frame.
template <int packing> DEVICE RawWindow read_inner_words(const Raw &r, Taps across, Taps down) {
  RawWindow w;
#pragma unroll
  for (int j = 0; j < 4; j++) {
    read_inner_row<packing>(r, across.pixel - 1, down.pixel + (j - 1) * down.step, w.at[j]);
  }
  return w;
}

// read_words reads the stored values of a window. is_inner says whether that lies within the frame.
DEVICE RawWindow read_words(const Raw &r, Taps across, Taps down, bool is_inner) {
  if (is_inner && r.packing == raw_words) {
    return read_inner_words<raw_words>(r, across, down);
  }
  if (is_inner && r.packing == raw_bytes) {
    return read_inner_words<raw_bytes>(r, across, down);
  }
  if (is_inner && r.packing == raw_packed) {
    return read_inner_words<raw_packed>(r, across, down);
  }

  RawWindow w;
#pragma unroll
  for (int j = 0; j < 4; j++) {
    int y = mirror(down.pixel + (j - 1) * down.step, r.height);
#pragma unroll
    for (int i = 0; i < 4; i++) {
      w.at[j][i] = any_raw_word(r, mirror(across.pixel + i - 1, r.width), y);
    }
  }
  return w;
}

// read_levels is read_words for the levels.
DEVICE RawWindow read_levels(const Raw &r, int shift, Taps across, Taps down, bool is_inner) {
  RawWindow w = read_words(r, across, down, is_inner);
  if (r.mask == 0xFFFF) {
#pragma unroll
    for (int i = 0; i < 16; i++) {
      w.at[i / 4][i % 4] = level_of(r, w.at[i / 4][i % 4], 0);
    }
    return w;
  }

  // The levels cover all samples of fewer than 16 bits, so level_of comes to less work.
#pragma unroll
  for (int i = 0; i < 16; i++) {
    w.at[i / 4][i % 4] = ((w.at[i / 4][i % 4] >> shift) & r.mask) << (r.stretch - 1);
  }
  return w;
}

DEVICE int average_level(int a, int b) { return (a + b + 1) >> 1; }

// blend_levels interpolates between two levels. The weight of b is given out of 512.
DEVICE int blend_levels(int a, int b, int weight) { return a + (((b - a) * weight + 256) >> 9); }

DEVICE int blend_square(int top_left, int top_right, int bottom_left, int bottom_right, int right_weight,
                        int bottom_weight) {
  int top = blend_levels(top_left, top_right, right_weight);
  int bottom = blend_levels(bottom_left, bottom_right, right_weight);
  return blend_levels(top, bottom, bottom_weight);
}

// demosaic writes the three levels at a position, which is measured from the pixel [1][1]. That pixel
// is red or blue.
DEVICE void demosaic(const RawWindow &window, int x, int y, bool first_is_red, int (&levels)[3]) {
  const auto &w = window.at;
  int first = blend_square(w[1][1], w[1][3], w[3][1], w[3][3], x, y);
  int second = blend_square(w[0][0], w[0][2], w[2][0], w[2][2], 256 + x, 256 + y);
  levels[colour_red] = first_is_red ? first : second;
  levels[colour_blue] = first_is_red ? second : first;

  int inner = average_level(w[1][2], w[2][1]);
  int top_left = average_level(inner, average_level(w[0][1], w[1][0]));
  int bottom_right = average_level(inner, average_level(w[2][3], w[3][2]));
  levels[colour_green] = blend_square(top_left, w[1][2], w[2][1], bottom_right, 2 * x, 2 * y);
}

// level_to_byte applies the levels, a gain and the tone curve. The coverage is given out of 65536.
DEVICE int level_to_byte(const Raw &r, int level, int coverage, int gain) {
  u32 light = light_of(r, ((level - r.black) * coverage) >> 16);
  u32 balanced = (light * gain + unit_gain / 2) / unit_gain;
  return read_only(r.curve + min_of<u32>(balanced, max_light));
}

// move_inside moves a position between the first and the last of size pixels. It returns how much of
// a pixel at the old position lies within the frame, out of 256.
DEVICE int move_inside(int &position, int size) {
  int inside = clamp(position, 0, (size - 1) * 256);
  int coverage = max_of(256 - abs_diff(position, inside), 0);
  position = inside;
  return coverage;
}

// develop_at writes the red, green and blue bytes at a position that is given in 1/256 of a pixel.
DEVICE void develop_at(const Raw &r, int x, int y, int *rgb) {
  Tuning tuning = *r.tuning;
  bool is_inner = x >= 256 && x < (r.width - 2) * 256 && y >= 256 && y < (r.height - 2) * 256;
  int coverage = 256 * 256;
  if (!is_inner) {
    coverage = move_inside(x, r.width) * move_inside(y, r.height);
    if (coverage == 0) {
      for (int c = 0; c < 3; c++) {
        rgb[c] = 0;
      }
      return;
    }
  }
  Taps across = {x >> 8, 1, x & 255};
  Taps down = {y >> 8, 1, y & 255};

  if (!r.is_bayer) {
    RawWindow w = read_levels(r, tuning.shift, across, down, is_inner);
    int level = blend_square(w.at[1][1], w.at[1][2], w.at[2][1], w.at[2][2], 2 * across.fraction, 2 * down.fraction);
    int grey = level_to_byte(r, level, coverage, unit_gain);
    for (int c = 0; c < 3; c++) {
      rgb[c] = grey;
    }
    return;
  }

  // A window that is read upside down if need be always has its green samples in the same places.
  if (colour_of(r, across.pixel, down.pixel) == colour_green) {
    down = {down.pixel + 1, -1, 256 - down.fraction};
  }
  RawWindow w = read_levels(r, tuning.shift, across, down, is_inner);
  int levels[3];
  demosaic(w, across.fraction, down.fraction, colour_of(r, across.pixel, down.pixel) == colour_red, levels);
  for (int c = 0; c < 3; c++) {
    rgb[c] = level_to_byte(r, levels[c], coverage, tuning.gains[c]);
  }
}
