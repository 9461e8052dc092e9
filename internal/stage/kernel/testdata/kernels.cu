// The kernels of this package's tests.
#include "zerocam.h"

ZEROCAM_LIST_PARAM(int, offsets, 3, 1, 2, 3);
ZEROCAM_PARAM(float, maxGain, 1);
ZEROCAM_PARAM(bool, swap_red_and_blue, false);

ZEROCAM_VALUE(int, count);
ZEROCAM_VALUE(float, total);

__global__ void tint(zerocam::Output<uchar3> out, zerocam::Input in) {
  int x = zerocam::x();
  int y = zerocam::y();
  if (!out.contains(x, y)) return;

  uchar3 p = in(x, y);
  if (swap_red_and_blue) p = make_uchar3(p.z, p.y, p.x);
  out(x, y) = make_uchar3(p.x * maxGain + offsets[0], p.y * maxGain + offsets[1], p.z * maxGain + offsets[2]);
}

// shrink takes the green of every second pixel.
__global__ void shrink(zerocam::Input in, zerocam::Output<unsigned char> out) {
  int x = zerocam::x();
  int y = zerocam::y();
  if (out.contains(x, y)) out(x, y) = in.clamped(2 * x, 2 * y).y;
}

// show_planes makes red, green and blue of the bytes of Y, U and V.
__global__ void show_planes(zerocam::Camera<ZEROCAM_NV12> camera, zerocam::Output<uchar4> out) {
  int x = zerocam::x();
  int y = zerocam::y();
  if (!out.contains(x, y)) return;

  const unsigned char *chroma = camera.planes[1] + y / 2 * camera.strides[1] + x / 2 * 2;
  out(x, y) = make_uchar4(camera.planes[0][y * camera.strides[0] + x], chroma[0], chroma[1], 0);
}

__device__ int frames_seen;

// accumulate counts the pixels, and adds up the red of all frames so far.
__global__ void accumulate(zerocam::Input in, zerocam::State<float> sums) {
  int x = zerocam::x();
  int y = zerocam::y();
  if (!in.contains(x, y)) return;

  sums(x, y) += in(x, y).x;
  atomicAdd(&total, sums(x, y));
  if (x == 0 && y == 0) count = ++frames_seen;
}

// find_red reports each pixel that has any red. Its green is the label, and its blue makes it invalid.
__global__ void find_red(zerocam::Input in, zerocam::Report report) {
  int x = zerocam::x();
  int y = zerocam::y();
  if (!in.contains(x, y) || in(x, y).x == 0) return;

  report.add(x, y, in(x, y).z ? -1 : 1, 1, in(x, y).x / 256.0f, in(x, y).y);
}

// fill_boxes paints each earlier box with its id and its kind.
__global__ void fill_boxes(zerocam::Detections earlier, zerocam::Output<uchar3> out) {
  int x = zerocam::x();
  int y = zerocam::y();
  if (!out.contains(x, y)) return;

  out(x, y) = make_uchar3(0, 0, earlier.size());
  for (const zerocam_box &box : earlier) {
    if (x >= box.x && x < box.x + box.width && y >= box.y && y < box.y + box.height) {
      out(x, y) = make_uchar3(box.id, box.kind, earlier.size());
    }
  }
}

extern __shared__ int shared_words[];

// describe_launch passes the launch's shape through the far end of 64 KiB of shared memory.
__global__ void describe_launch() {
  const int last = 64 * 1024 / sizeof(int) - 1;
  if (threadIdx.x + threadIdx.y + threadIdx.z == 0) shared_words[last] = 100 * gridDim.z + blockDim.z;
  __syncthreads();
  atomicAdd(&count, 1);
  total = shared_words[last];
}

__global__ void __launch_bounds__(64) small_blocks(zerocam::Input in) {
  if (in.contains(zerocam::x(), zerocam::y())) atomicAdd(&count, 1);
}

__global__ void fail() { __trap(); }

// scale takes plain parameters, as only a Go stage can pass them.
__global__ void scale(const uchar3 *in, float *values, int pixels, float factor) {
  if (zerocam::y() == 0 && zerocam::x() < pixels) atomicAdd(values, in[zerocam::x()].x * factor);
}

// read_tensors reports the last depth times the image's width, and the first class times the map's width.
__global__ void read_tensors(zerocam::Tensor<1> classes, zerocam::Tensor<> depth) {
  if (zerocam::x() != 0 || zerocam::y() != 0) return;

  total = depth[depth.shape[2] * depth.shape[3] - 1] * depth.width;
  count = classes[0] * classes.shape[classes.rank - 1];
}

// mix_cameras takes its red from the second camera's luma, and its green from the third camera's green.
__global__ void mix_cameras(zerocam::RigCamera<1, ZEROCAM_YUYV> second, zerocam::Output<uchar3> out,
                            zerocam::RigInput<2> third, zerocam::Input first) {
  int x = zerocam::x();
  int y = zerocam::y();
  if (!out.contains(x, y)) return;

  out(x, y) = make_uchar3(second.planes[0][y * second.strides[0] + 2 * x], third.clamped(x, y).y, first(x, y).z);
}
