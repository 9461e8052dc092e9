// libnvjpeg's encoder. It makes no JPEG: its output is the text "[QUALITY WxH PIXELS]", from which a test
// can see what was asked of it.
#include <string>

#include "double.h"

enum {
  NVJPEG_STATUS_SUCCESS = 0,
  NVJPEG_INPUT_RGBI = 5,
};

struct NvjpegHandle {};

struct EncoderState {
  std::string output;
};

struct EncoderParams {
  int quality = 0;
  int subsampling = -1;  // not set
};

// NvjpegImage has the layout of nvjpegImage_t.
struct NvjpegImage {
  char *channel[4];
  size_t pitch[4];
};

static ObjectSet objects;

EXPORT int cuStreamSynchronize(Stream *stream);

EXPORT int nvjpegCreateSimple(NvjpegHandle **out) {
  ENTER;
  *out = objects.create<NvjpegHandle>();
  return NVJPEG_STATUS_SUCCESS;
}

EXPORT int nvjpegDestroy(NvjpegHandle *handle) {
  ENTER;
  objects.destroy(handle);
  return NVJPEG_STATUS_SUCCESS;
}

EXPORT int nvjpegEncoderStateCreate(NvjpegHandle *handle, EncoderState **out, Stream *) {
  ENTER;
  EXPECT(objects.contains(handle));
  *out = objects.create<EncoderState>();
  return NVJPEG_STATUS_SUCCESS;
}

EXPORT int nvjpegEncoderStateDestroy(EncoderState *state) {
  ENTER;
  objects.destroy(state);
  return NVJPEG_STATUS_SUCCESS;
}

EXPORT int nvjpegEncoderParamsCreate(NvjpegHandle *handle, EncoderParams **out, Stream *) {
  ENTER;
  EXPECT(objects.contains(handle));
  *out = objects.create<EncoderParams>();
  return NVJPEG_STATUS_SUCCESS;
}

EXPORT int nvjpegEncoderParamsDestroy(EncoderParams *params) {
  ENTER;
  objects.destroy(params);
  return NVJPEG_STATUS_SUCCESS;
}

EXPORT int nvjpegEncoderParamsSetQuality(EncoderParams *params, int quality, Stream *) {
  ENTER;
  params->quality = quality;
  return NVJPEG_STATUS_SUCCESS;
}

EXPORT int nvjpegEncoderParamsSetSamplingFactors(EncoderParams *params, int subsampling, Stream *) {
  ENTER;
  params->subsampling = subsampling;
  return NVJPEG_STATUS_SUCCESS;
}

EXPORT int nvjpegEncodeImage(NvjpegHandle *handle, EncoderState *state, EncoderParams *params, NvjpegImage *image,
                             int format, int width, int height, Stream *stream) {
  ENTER;
  EXPECT(objects.contains(handle) && objects.contains(state) && objects.contains(params));
  EXPECT(params->subsampling >= 0 && format == NVJPEG_INPUT_RGBI);
  EXPECT(gpu_view(image->channel[0], 1));
  EXPECT(cuStreamSynchronize(stream) == 0);

  char header[64];
  snprintf(header, sizeof header, "[%d %dx%d ", params->quality, width, height);
  state->output = header;
  for (int y = 0; y < height; y++) {
    state->output.append(image->channel[0] + y * image->pitch[0], 3 * width);
  }
  state->output += "]";
  return NVJPEG_STATUS_SUCCESS;
}

// With no buffer, this only returns the length.
EXPORT int nvjpegEncodeRetrieveBitstream(NvjpegHandle *, EncoderState *state, char *data, size_t *length, Stream *) {
  ENTER;
  EXPECT(objects.contains(state));
  if (data) {
    EXPECT(*length >= state->output.size());
    state->output.copy(data, state->output.size());
  }
  *length = state->output.size();
  return NVJPEG_STATUS_SUCCESS;
}
