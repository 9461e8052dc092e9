// Colour conversion, remap and resize in one pass, a thread per output pixel.
#include "kernels/internal/sampler/sampler.cuh"

struct Remap {
  Frame source;
  Grid grid;
  u8 *rgb;
};

template <Triple sample(const Frame &, Point)> DEVICE void remap_pixel(const Remap &r) {
  int x = thread_x(), y = thread_y();
  if (x >= r.grid.width || y >= r.grid.height) return;
  Triple value = sample(r.source, point_at(r.grid, x, y));
  u8 *rgb = r.rgb + 3 * (u32)(y * r.grid.width + x);
  for (int i = 0; i < 3; i++) rgb[i] = weigh(r.source.to_rgb[i], value);
}

KERNEL remap_any(Remap r) { remap_pixel<blend<read_any>>(r); }
KERNEL remap_packed422(Remap r) { remap_pixel<blend<read_packed422>>(r); }
KERNEL remap_raw(Remap r) { remap_pixel<blend_raw>(r); }
