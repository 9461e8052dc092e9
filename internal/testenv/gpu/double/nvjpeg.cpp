// nvJPEG. In place of a JPEG, its encoder gives "[QUALITY WxH PIXELS]". Its decoder
// hands the work to libjpeg-turbo.
#include <dlfcn.h>

#include "double.h"

struct Params {
  int quality = 0, subsampling = -1;
};

struct Image {
  char *channel[4];
  size_t pitch[4];
};

static Owned live;

#define ENTER                      \
  std::lock_guard guard(big_lock); \
  if (int error = injected(__func__)) return error

template <class T> static int create(T **out) { return live.insert(*out = new T), 0; }

template <class T> static int destroy(T *object) {
  EXPECT(live.erase(object) == 1);
  return delete object, 0;
}

extern "C" {
int cuStreamSynchronize(void *stream);

int nvjpegCreateSimple(int **handle) { ENTER; return create(handle); }
int nvjpegDestroy(int *handle) { ENTER; return destroy(handle); }
int nvjpegEncoderStateCreate(int *handle, std::string **state, void *) { ENTER; EXPECT(live.count(handle)); return create(state); }
int nvjpegEncoderStateDestroy(std::string *state) { ENTER; return destroy(state); }
int nvjpegEncoderParamsCreate(int *handle, Params **params, void *) { ENTER; EXPECT(live.count(handle)); return create(params); }
int nvjpegEncoderParamsDestroy(Params *params) { ENTER; return destroy(params); }
int nvjpegEncoderParamsSetQuality(Params *params, int quality, void *) { ENTER; return params->quality = quality, 0; }
int nvjpegEncoderParamsSetSamplingFactors(Params *params, int factors, void *) { ENTER; return params->subsampling = factors, 0; }

int nvjpegJpegStateCreate(int *handle, long **state) { ENTER; EXPECT(live.count(handle)); return create(state); }
int nvjpegJpegStateDestroy(long *state) { ENTER; return destroy(state); }

int nvjpegDecode(int *handle, long *state, char *data, size_t length, int format, Image *image, void *) {
  ENTER;
  EXPECT(live.count(handle) && live.count(state) && format == (image->channel[1] ? 1 : 2));
  EXPECT(on_gpu(image->channel[0], 1));
  static void *library = dlopen("libturbojpeg.so.0", RTLD_NOW);
  EXPECT(library);
  static void *turbo = ((void *(*)())dlsym(library, "tjInitDecompress"))();
  auto decode = (int (*)(void *, char *, size_t, char **, int, int *, int, int))dlsym(library, "tjDecompressToYUVPlanes");
  int strides[] = {(int)image->pitch[0], (int)image->pitch[1], (int)image->pitch[2]};
  return decode(turbo, data, length, image->channel, 0, strides, 0, 0) ? 3 : 0;
}

int nvjpegEncodeImage(int *handle, std::string *state, Params *params, Image *image, int format, int width, int height, void *stream) {
  ENTER;
  EXPECT(live.count(handle) && live.count(state) && live.count(params) && params->subsampling >= 0 && format == 5);
  EXPECT(on_gpu(image->channel[0], 1) && cuStreamSynchronize(stream) == 0);
  *state = "[" + std::to_string(params->quality) + " " + std::to_string(width) + "x" + std::to_string(height) + " ";
  for (int y = 0; y < height; y++) state->append(image->channel[0] + y * image->pitch[0], 3 * width);
  return *state += "]", 0;
}

int nvjpegEncodeRetrieveBitstream(int *, std::string *state, char *data, size_t *length, void *) {
  ENTER;
  EXPECT(live.count(state) && (!data || *length >= state->size()));
  if (data) state->copy(data, state->size());
  return *length = state->size(), 0;
}
}
