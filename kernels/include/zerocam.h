// zerocam.h: what a kernel or a plugin needs to work on zerocam's frames.
//
// The first part is plain C, and describes the data. The second is for plugins, and the third for
// kernels. docs/reference/kernel.md and docs/reference/plugin.md explain them.
//
// SPDX-License-Identifier: Apache-2.0
#ifndef ZEROCAM_H
#define ZEROCAM_H

// The version rises with every change that would break compiled code.
#define ZEROCAM_ABI_VERSION 1

// ---- Data ----

// zerocam_image is a picture with one plane. Its rows have no padding.
typedef struct zerocam_image {
  void *pixels;
  int width, height;
  int stride;  // bytes from one row to the next
} zerocam_image;

// ZEROCAM_FOURCC makes the code of a pixel format, as V4L2 defines it.
#define ZEROCAM_FOURCC(a, b, c, d) ((a) | (b) << 8 | (c) << 16 | (unsigned)(d) << 24)

#define ZEROCAM_YUYV ZEROCAM_FOURCC('Y', 'U', 'Y', 'V')
#define ZEROCAM_UYVY ZEROCAM_FOURCC('U', 'Y', 'V', 'Y')
#define ZEROCAM_NV12 ZEROCAM_FOURCC('N', 'V', '1', '2')
#define ZEROCAM_GREY ZEROCAM_FOURCC('G', 'R', 'E', 'Y')

// zerocam_camera is the frame as the camera wrote it. Planes that the format lacks are null.
typedef struct zerocam_camera {
  const unsigned char *planes[3];
  int strides[3];
  int width, height;
  unsigned format;
  int full_range;  // 0 if black is 16 and white is 235
} zerocam_camera;

enum zerocam_kind { ZEROCAM_OTHER, ZEROCAM_OBJECT, ZEROCAM_MOTION, ZEROCAM_TAG };

// zerocam_box is a detection, in pixels of the image that the earlier stages produced.
typedef struct zerocam_box {
  float x, y, width, height;
  float score;
  int id;    // an object's class, a tag's id, or the index of one of your labels
  int kind;  // a zerocam_kind, which is ignored in the boxes that you report
} zerocam_box;

// zerocam_boxes is a list of detections. In a list that you fill, *count is 0 at the start of each
// frame. If you leave it above capacity, the record says that the stage overflowed.
typedef struct zerocam_boxes {
  zerocam_box *boxes;
  int *count;
  int capacity;
} zerocam_boxes;

// zerocam_tensor is an output of an earlier stage "tensor", or the class map of a stage "segment".
typedef struct zerocam_tensor {
  const float *data;  // in row-major order
  int rank;
  int shape[8];
  float x, y, width, height;  // the part of the image that it stands for
} zerocam_tensor;

// ---- Plugins ----

// zerocam_frame points to one frame's data. On the CUDA backend all pointers are for the GPU, and on
// the CPU backend they are for the host. A part that the plugin has not asked for is zero.
typedef struct zerocam_frame {
  zerocam_image input;  // RGB, which must not be changed
  zerocam_image output;
  zerocam_camera camera;
  zerocam_boxes earlier;
  zerocam_boxes found;
  float *values;  // one for each name in zerocam_plugin.values, and 0 at the start of each frame
} zerocam_frame;

// zerocam_rig holds the frames of a rig's cameras, in the order of the config.
typedef struct zerocam_rig {
  int count;
  zerocam_camera cameras[8];  // with ZEROCAM_READS_RIG_CAMERAS
  zerocam_image inputs[8];    // with ZEROCAM_READS_RIG_INPUTS: RGB, which must not be changed
} zerocam_rig;

// The frame that a run function gets is the first member of a zerocam_rig_frame.
typedef struct zerocam_rig_frame {
  zerocam_frame frame;
  zerocam_rig rig;
} zerocam_rig_frame;

// ZEROCAM_RIG_OF takes a run function's frame, and gives a pointer to its zerocam_rig.
#define ZEROCAM_RIG_OF(frame) (&((const zerocam_rig_frame *)(frame))->rig)

// These flags say what a plugin needs and does.
enum zerocam_flag {
  ZEROCAM_READS_INPUT = 1,
  ZEROCAM_READS_CAMERA = 2,
  ZEROCAM_READS_DETECTIONS = 4,
  ZEROCAM_REPORTS_DETECTIONS = 8,
  // Set at most one of these three. The plugin must then write every pixel of the output.
  ZEROCAM_WRITES_GREY = 16,
  ZEROCAM_WRITES_RGB = 32,
  ZEROCAM_WRITES_RGBX = 64,
  // run_gpu queues the same work for every frame, and never waits. zerocam then calls it only at the
  // start, to capture that work into the camera's CUDA graph.
  ZEROCAM_CAPTURABLE = 128,
  ZEROCAM_READS_TENSORS = 256,
  // With either of these, only a rig can have the plugin.
  ZEROCAM_READS_RIG_CAMERAS = 512,
  ZEROCAM_READS_RIG_INPUTS = 1024
};

enum zerocam_param_type { ZEROCAM_INTEGER, ZEROCAM_NUMBER, ZEROCAM_BOOL, ZEROCAM_TEXT, ZEROCAM_PATH };

// zerocam_param declares a key under "params" in the config.
typedef struct zerocam_param {
  const char *name;
  int type;                  // a zerocam_param_type
  const char *default_text;  // null if the config must give the key
} zerocam_param;

// zerocam_setting is the value of a parameter.
typedef struct zerocam_setting {
  const char *text;
  double number;  // for an integer, a number or a bool
} zerocam_setting;

// zerocam_setup is valid only during open.
typedef struct zerocam_setup {
  zerocam_frame frame;              // sizes and formats, with null pointers
  const zerocam_setting *settings;  // in the order of zerocam_plugin.params
  void *stream;                     // the camera's cudaStream_t
  int gpu;                          // the index of the GPU, or -1 on the CPU backend
  // With ZEROCAM_READS_TENSORS, these are the tensors of all earlier stages. Each one's data stays in
  // place until close, and is that of the current frame in each run.
  int tensor_count;
  const zerocam_tensor *tensors;
  zerocam_rig rig;  // sizes and formats, with null pointers
} zerocam_setup;

// zerocam_plugin describes a plugin. Each function that returns text returns null on success, and
// otherwise a message that stays valid after the call. Any of the functions may be null.
typedef struct zerocam_plugin {
  int abi_version;  // ZEROCAM_ABI_VERSION
  unsigned flags;
  const zerocam_param *params;  // ended by an entry whose name is null
  const char *const *values;    // the names of the numbers that it reports, ended by null

  // open is called for each camera. What it stores in *state is passed to the other functions.
  const char *(*open)(const zerocam_setup *setup, void **state);
  const char *(*run_gpu)(void *state, const zerocam_frame *frame, void *stream);
  const char *(*run_cpu)(void *state, const zerocam_frame *frame);
  void (*close)(void *state);
} zerocam_plugin;

#ifdef __cplusplus
extern "C" {
#endif

#ifndef __CUDACC_RTC__
// A plugin defines this function.
__attribute__((visibility("default"))) const zerocam_plugin *zerocam_describe_plugin(void);
#endif

#ifdef __cplusplus
}
#endif

// ---- Kernels ----
#if defined(__CUDACC__) || defined(__CUDACC_RTC__)

// ZEROCAM_PARAM defines a constant that "params" in the config can set. Its type is int, float or
// bool. The second variable tells zerocam that type.
#define ZEROCAM_PARAM(type, name, default_value) \
  __constant__ type name = default_value;        \
  __constant__ char zerocam_param_##type##_##name[1]

// ZEROCAM_LIST_PARAM does the same for an array. Its default values follow the count.
#define ZEROCAM_LIST_PARAM(type, name, count, ...) \
  __constant__ type name[count] = {__VA_ARGS__};   \
  __constant__ char zerocam_param_##type##_##name[count]

// ZEROCAM_VALUE defines an int or a float that is 0 at the start of each frame, and goes into the
// frame's record.
#define ZEROCAM_VALUE(type, name) \
  __device__ type name;           \
  __constant__ char zerocam_value_##type##_##name[1]

// A kernel asks for what it needs by the types of its parameters, in any order.
namespace zerocam {
inline namespace v1 {

// These return the pixel that the calling thread is for, with the default grid.
__device__ inline int x() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ inline int y() { return blockIdx.y * blockDim.y + threadIdx.y; }

template <class Pixel> struct Image : zerocam_image {
  __device__ Pixel *data() const { return static_cast<Pixel *>(pixels); }
  __device__ bool contains(int x, int y) const { return x >= 0 && y >= 0 && x < width && y < height; }
  __device__ Pixel &operator()(int x, int y) const { return data()[y * width + x]; }

  // clamped returns the nearest pixel that lies inside the image.
  __device__ const Pixel &clamped(int x, int y) const {
    return (*this)(min(max(x, 0), width - 1), min(max(y, 0), height - 1));
  }
};

// Input is the image that the earlier stages produced, with red, green and blue in x, y and z.
struct Input : Image<const uchar3> {};

// Output is the image that later stages and sinks see. Pixel is uchar3 for RGB, uchar4 for RGB with
// an unused byte, or unsigned char for grey. The kernel must write every pixel.
template <class Pixel> struct Output : Image<Pixel> {};

// State has a T for each pixel of the input. It is zero at first, and is kept from frame to frame.
template <class T, int bytes = sizeof(T)> struct State : Image<T> {};

// Camera is the frame as the camera wrote it. zerocam refuses a camera with another format than the
// given one. Camera<> accepts any.
template <unsigned required_format = 0> struct Camera : zerocam_camera {};

// These are the frame of one of a rig's cameras, which are numbered in the order of the config. RigInput is
// that frame as RGB, and RigCamera is like Camera.
template <int index> struct RigInput : Image<const uchar3> {};
template <int index, unsigned required_format = 0> struct RigCamera : zerocam_camera {};

// Detections is what the earlier stages found in this frame.
struct Detections : zerocam_boxes {
  __device__ int size() const { return *count; }
  __device__ const zerocam_box &operator[](int i) const { return boxes[i]; }
  __device__ const zerocam_box *begin() const { return boxes; }
  __device__ const zerocam_box *end() const { return boxes + *count; }
};

// Tensor is one of the earlier stages' tensors, which are numbered in their order.
template <int index = 0> struct Tensor : zerocam_tensor {
  __device__ float operator[](int i) const { return data[i]; }
};

// Report takes what the kernel finds. Any thread may add to it.
struct Report : zerocam_boxes {
  __device__ void add(float x, float y, float width, float height, float score = 1, int label = 0) const {
    int index = atomicAdd(count, 1);
    if (index < capacity) {
      boxes[index] = {x, y, width, height, score, label, ZEROCAM_OTHER};
    }
  }
};

}  // namespace v1
}  // namespace zerocam

#endif  // CUDA
#endif  // ZEROCAM_H
