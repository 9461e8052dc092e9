// These are the kernels of the stage stitch. Those that read frames have three variants: for cameras that all
// have a format such as YUYV, for any formats with 8-bit channels, and for a mix of those and raw sensors.
#include "balance.cuh"
#include "blend.cuh"

DEVICE Triple blend_mixed(const Frame &f, Point p) {
  if (f.raw.data) {
    return blend_raw(f, p);
  }
  return blend<read_any>(f, p);
}

DEVICE void sample_mixed(const Frame &f, const Point (&points)[4], u32 (&colours)[4]) {
  if (f.raw.data) {
    sample_raw(f, points, colours);
    return;
  }
  sample_each<blend<read_any>>(f, points, colours);
}

// blend_inside needs no care at the frame's border, which a point that has a weight never touches. Any other
// point is negative, and may be read from anywhere.
DEVICE Triple blend_inside(const Frame &f, Point p) {
  return blend_packed422_inside(f, {max_of(p.x, 0), max_of(p.y, 0)});
}

KERNEL LAUNCH_BOUNDS(samples_per_overlap) stitch_measure_packed422(Stitch s, Balance b) {
  measure_overlap<blend_inside>(s, b);
}
KERNEL LAUNCH_BOUNDS(samples_per_overlap) stitch_measure_any(Stitch s, Balance b) {
  measure_overlap<blend<read_any>>(s, b);
}
KERNEL LAUNCH_BOUNDS(samples_per_overlap) stitch_measure_mixed(Stitch s, Balance b) {
  measure_overlap<blend_mixed>(s, b);
}

KERNEL stitch_solve(Balance b, int *gains) { solve_gain(b, gains); }

KERNEL stitch_blend_packed422(Stitch s) { blend_quad<sample_each<blend_inside>>(s); }
KERNEL stitch_blend_any(Stitch s) { blend_quad<sample_each<blend<read_any>>>(s); }
KERNEL stitch_blend_mixed(Stitch s) { blend_quad<sample_mixed>(s); }
