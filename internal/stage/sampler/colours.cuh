// These functions read and write the colours of four neighbouring pixels of an RGB image.
#pragma once
#include "sampler.cuh"

// packed_colour converts blended channels to one word, with red in its lowest byte.
DEVICE u32 packed_colour(const Frame &f, Triple blended) {
  u32 colour = convert_channels(f.to_rgb[0], blended);
  colour |= convert_channels(f.to_rgb[1], blended) << 8;
  colour |= convert_channels(f.to_rgb[2], blended) << 16;
  return colour;
}

// sample_each reads four points with the given function.
template <Triple sample(const Frame &, Point)>
DEVICE void sample_each(const Frame &f, const Point (&points)[4], u32 (&colours)[4]) {
#pragma unroll
  for (int i = 0; i < 4; i++) {
    colours[i] = packed_colour(f, sample(f, points[i]));
  }
}

// sample_raw is sample_each for a raw frame. Developing takes so much code that the loop is not
// unrolled. An array that is indexed by a variable cannot stay in registers. So each round reads
// queue[0] and writes colours[3], and both arrays shift by one.
DEVICE void sample_raw(const Frame &f, const Point (&points)[4], u32 (&colours)[4]) {
  Point queue[4] = {points[0], points[1], points[2], points[3]};
#pragma unroll 1
  for (int round = 0; round < 4; round++) {
    int rgb[3];
    develop_at(f.raw, queue[0].x, queue[0].y, rgb);
    for (int i = 0; i < 3; i++) {
      queue[i] = queue[i + 1];
      colours[i] = colours[i + 1];
    }
    colours[3] = rgb[0] | rgb[1] << 8 | rgb[2] << 16;
  }
}

// sample_packed422 takes a faster path if none of the four points touches the frame's border.
DEVICE void sample_packed422(const Frame &f, const Point (&points)[4], u32 (&colours)[4]) {
  bool all_inside = true;
  for (Point p : points) {
    // A point is in 1/256 of a pixel. As unsigned numbers, negative coordinates fail these tests too.
    bool x_inside = (u32)(p.x >> 8) < (u32)f.width - 1;
    bool y_inside = (u32)(p.y >> 8) < (u32)f.height - 1;
    all_inside &= x_inside & y_inside;
  }

  if (!all_inside) {
    sample_each<blend<read_packed422>>(f, points, colours);
    return;
  }
  sample_each<blend_packed422_inside>(f, points, colours);
}

// store_colours writes four pixels from x on, which must be a multiple of 4. It stops at the end of the row.
// image and width are references, so that the compiler loads them only after the colours have been sampled.
DEVICE void store_colours(u8 *const &image, const int &width, int x, int y, const u32 (&colours)[4]) {
  u8 *rgb = image + 3 * (u32)(y * width + x);
  if (width % 4 == 0) {
    // The twelve bytes are aligned, so they are written as three words.
    u32 *words = (u32 *)rgb;
    words[0] = colours[0] | colours[1] << 24;
    words[1] = colours[1] >> 8 | colours[2] << 16;
    words[2] = colours[2] >> 16 | colours[3] << 8;
    return;
  }
#pragma unroll
  for (int i = 0; i < 12; i++) {
    if (x + i / 3 < width) {
      rgb[i] = colours[i / 3] >> (i % 3 * 8);
    }
  }
}
