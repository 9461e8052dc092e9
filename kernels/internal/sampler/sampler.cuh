// Reads a frame in the camera's own format. sampler.go is the twin; frame.go says
// what the fields mean. All arithmetic is on integers, so both agree exactly.
#pragma once
#include "internal/cuda/prelude.cuh"
#include "internal/develop/raw.cuh"

struct Channel {
  const u8 *data;
  int offset, stride, step, x_shift, y_shift, zero;
};

struct Frame {
  Channel channels[3];
  int width, height;
  int to_rgb[3][3];
  int to_luma[3];
  Raw raw;
};

struct Point {
  int x, y;
};

struct alignas(8) TablePoint : Point {};

// Grid is described in grid.go.
struct Grid {
  const TablePoint *table;
  const int *columns, *rows;
  int width, height;
};

DEVICE Point point_at(const Grid &g, int x, int y) {
  if (!g.table) return {g.columns[x], g.rows[y]};
  TablePoint entry = g.table[(u32)(y * g.width + x)];
  return entry;
}

struct Triple {
  int v[3];
};

// The readers return the channels of one pixel, less their zero levels.

DEVICE int read_channel(const Channel &c, int x, int y) {
  return read_only(c.data + (u32)(c.offset + (y >> c.y_shift) * c.stride + (x >> c.x_shift) * c.step)) - c.zero;
}

DEVICE Triple read_any(const Frame &f, int x, int y) {
  return {{read_channel(f.channels[0], x, y), read_channel(f.channels[1], x, y), read_channel(f.channels[2], x, y)}};
}

DEVICE Triple read_first(const Frame &f, int x, int y) { return {{read_channel(f.channels[0], x, y), 0, 0}}; }

// read_packed422 needs one load for the three.
DEVICE Triple read_packed422(const Frame &f, int x, int y) {
  const Channel *c = f.channels;
  u32 word = read_only((const u32 *)(c[0].data + (u32)(y * c[0].stride + (x >> 1) * 4)));
  return {{(int)(word >> (8 * c[0].offset + 16 * (x & 1)) & 255) - c[0].zero,
           (int)(word >> 8 * c[1].offset & 255) - c[1].zero, (int)(word >> 8 * c[2].offset & 255) - c[2].zero}};
}

// blend interpolates between the four pixels around p. Those outside the frame
// are black: they get no weight, and are read at the nearest place inside.
template <Triple read(const Frame &, int, int)> DEVICE Triple blend(const Frame &f, Point p) {
  int x = p.x >> 8, y = p.y >> 8;
  int x0 = clamp(x, 0, f.width - 1), x1 = clamp(x + 1, 0, f.width - 1);
  int y0 = clamp(y, 0, f.height - 1), y1 = clamp(y + 1, 0, f.height - 1);
  int left = x0 == x ? 256 - (p.x & 255) : 0, right = x1 == x + 1 ? p.x & 255 : 0;
  int top = y0 == y ? 256 - (p.y & 255) : 0, bottom = y1 == y + 1 ? p.y & 255 : 0;
  Triple a = read(f, x0, y0), b = read(f, x1, y0), c = read(f, x0, y1), d = read(f, x1, y1), out;
  for (int i = 0; i < 3; i++)
    out.v[i] = ((a.v[i] * left + b.v[i] * right) * top + (c.v[i] * left + d.v[i] * right) * bottom + 512) >> 10;
  return out;
}

// blend_raw is the same for a raw frame, whose channels are red, green and blue.
DEVICE Triple blend_raw(const Frame &f, Point p) {
  Triple out;
  develop_at(f.raw, p.x, p.y, out.v);
  for (int i = 0; i < 3; i++) out.v[i] <<= 6;
  return out;
}

DEVICE u8 weigh(const int *weights, Triple t) {
  return clamp((weights[0] * t.v[0] + weights[1] * t.v[1] + weights[2] * t.v[2] + (1 << 19)) >> 20, 0, 255);
}

DEVICE u8 luma_at(const Frame &f, Point p) {
  return weigh(f.to_luma, f.to_luma[1] == 0 ? blend<read_first>(f, p) : blend<read_any>(f, p));
}

DEVICE u8 raw_luma_at(const Frame &f, Point p) { return weigh(f.to_luma, blend_raw(f, p)); }
