// These kernels convert, remap and resize a frame in one pass. Each thread writes four neighbouring
// output pixels. remap_cpu.go is the CPU version.
#include "internal/stage/sampler/colours.cuh"

// Remap mirrors params in remap.go.
struct Remap {
  Frame source;
  Grid grid;
  u8 *rgb;
};

// remap_quad writes one thread's four pixels. The launch covers the rows from top up to end.
template <void sample(const Frame &, const Point (&)[4], u32 (&)[4])>
DEVICE void remap_quad(const Remap &r, int top, int end) {
  int x = 4 * thread_x();
  int y = top + thread_y();
  if (x >= r.grid.width || y >= end) {
    return;
  }

  Point points[4];
  u32 colours[4] = {};
  points_at(r.grid, x, y, points);
  sample(r.source, points, colours);

  store_colours(r.rgb, r.grid.width, x, y, colours);
}

KERNEL remap_any(Remap r, int top, int end) { remap_quad<sample_each<blend<read_any>>>(r, top, end); }
KERNEL remap_packed422(Remap r, int top, int end) { remap_quad<sample_packed422>(r, top, end); }
KERNEL remap_raw(Remap r, int top, int end) { remap_quad<sample_raw>(r, top, end); }
