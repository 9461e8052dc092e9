// cuDNN 8 or 9, as ZEROCAM_DOUBLE_CUDNN says: float32 convolutions of one NHWC image.
// Algorithm 1 needs a workspace, which it overwrites, and algorithm 0 none.
#include "double.h"

namespace {

struct Handle {
  void *stream;
};

struct Tensor {
  int channels, height, width, row_stride, pixel_stride;
  size_t bytes() const { return 4 * ((size_t)(height - 1) * row_stride + (width - 1) * pixel_stride + channels); }
};

struct Filter {
  int count, depth, height, width;
};

struct Convolution {
  int pad[2], stride[2], dilation[2], groups = 1;
  int out(int axis, int in, int kernel) const { return (in + 2 * pad[axis] - (kernel - 1) * dilation[axis] - 1) / stride[axis] + 1; }
};

struct Candidate {
  int algorithm, status;
  float time;
  size_t memory;
  int determinism, math, reserved[3];
};

template <class T> Owned live;

template <class T> int create(T **out) { return live<T>.insert(*out = new T{}), 0; }

template <class T> int destroy(T *object) {
  EXPECT(live<T>.erase(object) == 1);
  return delete object, 0;
}

int release() { return atoi(getenv("ZEROCAM_DOUBLE_CUDNN")); }
int not_supported() { return release() == 8 ? 9 : 3000; }
size_t workspace_size(int algorithm, const Tensor *y) { return algorithm == 1 ? 4 * y->height * y->width : 0; }

void check(Handle *handle, Tensor *x, Filter *w, Convolution *c, Tensor *y) {
  EXPECT(live<Handle>.count(handle));
  EXPECT(live<Tensor>.count(x) && live<Filter>.count(w) && live<Convolution>.count(c) && live<Tensor>.count(y));
  EXPECT(x->channels == w->depth * c->groups && y->channels == w->count && w->count % c->groups == 0);
  EXPECT(y->height == c->out(0, x->height, w->height) && y->width == c->out(1, x->width, w->width));
}

void convolve(Tensor in, const float *x, Filter f, const float *w, Convolution c, Tensor out, float *y) {
  for (int row = 0; row < out.height; row++)
    for (int column = 0; column < out.width; column++)
      for (int k = 0; k < f.count; k++) {
        const float *group = x + k / (f.count / c.groups) * f.depth, *taps = w + (size_t)k * f.height * f.width * f.depth;
        float sum = 0;
        for (int r = 0; r < f.height; r++)
          for (int s = 0; s < f.width; s++, taps += f.depth) {
            int v = row * c.stride[0] + r * c.dilation[0] - c.pad[0], u = column * c.stride[1] + s * c.dilation[1] - c.pad[1];
            if (v < 0 || v >= in.height || u < 0 || u >= in.width) continue;
            for (int i = 0; i < f.depth; i++) sum += taps[i] * group[v * in.row_stride + u * in.pixel_stride + i];
          }
        y[row * out.row_stride + column * out.pixel_stride + k] = sum;
      }
}

}  // namespace

#define ENTER                      \
  std::lock_guard guard(big_lock); \
  if (int error = injected(__func__)) return error

extern "C" {
const char *cudnnGetErrorString(int status) { return status == 5000 ? "CUDNN_STATUS_EXECUTION_FAILED" : "CUDNN_UNKNOWN_STATUS"; }
size_t cudnnGetCudartVersion() { return 99010; }
int cudnnGetProperty(int property, int *value) { ENTER; return *value = property == 0 ? release() : 3 - property, 0; }
int cudnnOpsVersionCheck() { ENTER; EXPECT(release() == 9); return 0; }
int cudnnCnnVersionCheck() { ENTER; EXPECT(release() == 9); return 0; }
int cudnnOpsInferVersionCheck() { ENTER; EXPECT(release() == 8); return 0; }
int cudnnCnnInferVersionCheck() { ENTER; EXPECT(release() == 8); return 0; }

int cudnnCreate(Handle **out) { ENTER; return create(out); }
int cudnnDestroy(Handle *handle) { ENTER; return destroy(handle); }
int cudnnSetStream(Handle *handle, void *stream) { ENTER; EXPECT(live<Handle>.count(handle)); return handle->stream = stream, 0; }
int cudnnCreateTensorDescriptor(Tensor **out) { ENTER; return create(out); }
int cudnnDestroyTensorDescriptor(Tensor *tensor) { ENTER; return destroy(tensor); }
int cudnnCreateFilterDescriptor(Filter **out) { ENTER; return create(out); }
int cudnnDestroyFilterDescriptor(Filter *filter) { ENTER; return destroy(filter); }
int cudnnCreateConvolutionDescriptor(Convolution **out) { ENTER; return create(out); }
int cudnnDestroyConvolutionDescriptor(Convolution *c) { ENTER; return destroy(c); }

int cudnnSetTensor4dDescriptorEx(Tensor *tensor, int type, int n, int c, int h, int w, int n_stride, int c_stride, int h_stride, int w_stride) {
  ENTER;
  EXPECT(live<Tensor>.count(tensor) && type == 0 && n == 1 && c > 0 && h > 0 && w > 0);
  EXPECT(c_stride == 1 && w_stride >= c && h_stride >= w * w_stride && n_stride >= h * h_stride);
  return *tensor = {c, h, w, h_stride, w_stride}, 0;
}

int cudnnSetFilter4dDescriptor(Filter *filter, int type, int format, int k, int c, int h, int w) {
  ENTER;
  EXPECT(live<Filter>.count(filter) && type == 0 && format == 1 && k > 0 && c > 0 && h > 0 && w > 0);
  return *filter = {k, c, h, w}, 0;
}

int cudnnSetConvolution2dDescriptor(Convolution *c, int pad_h, int pad_w, int u, int v, int dilation_h, int dilation_w, int mode, int type) {
  ENTER;
  EXPECT(live<Convolution>.count(c) && mode == 1 && type == 0 && pad_h >= 0 && pad_w >= 0 && u > 0 && v > 0 && dilation_h > 0 && dilation_w > 0);
  return *c = {{pad_h, pad_w}, {u, v}, {dilation_h, dilation_w}, c->groups}, 0;
}

int cudnnSetConvolutionGroupCount(Convolution *c, int groups) { ENTER; EXPECT(live<Convolution>.count(c) && groups > 0); return c->groups = groups, 0; }
int cudnnSetConvolutionMathType(Convolution *c, int math) { ENTER; EXPECT(live<Convolution>.count(c) && math == 0); return 0; }

int cudnnGetConvolutionForwardAlgorithm_v7(Handle *handle, Tensor *x, Filter *w, Convolution *c, Tensor *y, int room, int *count, Candidate *out) {
  ENTER;
  check(handle, x, w, c, y);
  // One is listed twice, one is refused only later, and one at once.
  const Candidate ranking[] = {{1, 0}, {1, 0, 0, 0, 0, 1}, {6, 0}, {0, 0}, {4, not_supported()}};
  *count = std::min<int>(room, std::size(ranking));
  return memcpy(out, ranking, *count * sizeof *out), 0;
}

int cudnnGetConvolutionForwardWorkspaceSize(Handle *handle, Tensor *x, Filter *w, Convolution *c, Tensor *y, int algorithm, size_t *size) {
  ENTER;
  check(handle, x, w, c, y);
  EXPECT(algorithm != 4);
  return algorithm > 1 ? not_supported() : (*size = workspace_size(algorithm, y), 0);
}

int cudnnConvolutionForward(Handle *handle, const float *alpha, Tensor *in, float *x, Filter *filter, float *w, Convolution *c, int algorithm,
                            char *workspace, size_t room, const float *beta, Tensor *out, float *y) {
  ENTER;
  check(handle, in, filter, c, out);
  size_t needed = workspace_size(algorithm, out);
  EXPECT(*alpha == 1 && *beta == 0 && algorithm <= 1 && room >= needed && (!room || on_gpu(workspace, room)));
  EXPECT(on_gpu(x, in->bytes()) && on_gpu(y, out->bytes()));
  EXPECT(on_gpu(w, sizeof *w * filter->count * filter->depth * filter->height * filter->width));
  EXPECT((char *)x + in->bytes() <= (char *)y || (char *)y + out->bytes() <= (char *)x);
  return queue_on(handle->stream, [=, in = *in, filter = *filter, c = *c, out = *out] {
    if (needed) memset(workspace, 0xFF, needed);
    convolve(in, x, filter, w, c, out, y);
  });
}
}
