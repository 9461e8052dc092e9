// libnvcuvid. It decodes nothing: it looks each frame up in a folder that the test has filled; see ../nvdec.go.
// A frame that is not there counts as damaged. One whose reference is missing gives junk without a word.
#include <algorithm>
#include <cstdio>
#include <string>
#include <vector>

#include "driver.h"

enum { codec_h264 = 4, chroma_420 = 1, chroma_444 = 3, packet_end_of_picture = 8 };
enum { status_in_progress = 1, status_success = 2, status_concealed = 9 };

// The parser holds back this many frames, as the real one does for a stream that does not state its reordering.
constexpr size_t held_frames = 4;
constexpr char junk = 0x55;

// The structs have the layouts of internal/sys/nvcuvid/abi.go.

struct VideoFormat {
  int codec;
  int frame_rate[2];
  uint8_t progressive;
  uint8_t luma_depth_minus8;
  uint8_t chroma_depth_minus8;
  uint8_t min_surfaces;
  int coded_width;
  int coded_height;
  int left, top, right, bottom;
  int chroma;
  int rest[5];
};

// VideoSurface is a decoded picture.
struct VideoSurface {
  int status = 0;
  int width = 0;
  int height = 0;
  std::string pixels;  // planar 4:2:0, or empty for junk
};

struct PictureParams {
  int size[2];
  int surface;
  int fields[5];
  const VideoSurface *result;  // in the place of the bitstream
  int rest[1060];
};

// These index PictureParams as an array of ints.
enum { h264_order_index = 70, hevc_order_index = 108 };

struct DisplayInfo {
  int surface;
  int rest[5];
};

struct ParserParams {
  int codec;
  int surfaces;
  int clock_rate;
  int error_threshold;
  int display_delay;
  int reserved[5];
  void *user;
  int (*on_sequence)(void *, VideoFormat *);
  int (*on_picture)(void *, PictureParams *);
  int (*on_display)(void *, DisplayInfo *);
};

struct Packet {
  uint64_t flags;
  uint64_t size;
  const char *payload;
};

struct Capabilities {
  int codec;
  int chroma;
  int depth_minus8;
  int reserved[3];
  uint8_t is_supported;
  uint8_t engines;
  uint16_t output_formats;
  int max_width;
  int max_height;
  int max_blocks;
  uint16_t min_width;
  uint16_t min_height;
};

struct DecoderParams {
  uint64_t width;
  uint64_t height;
  uint64_t surfaces;
};

struct MapParams {
  int fields[14];
  Stream *stream;
};

// FrameHeader begins a frame's file, as frameHeader in ../nvdec.go.
struct FrameHeader {
  uint64_t needs;  // the hash of a frame on which this one depends, or 0
  int width;
  int height;
  int order;
  int is_idr;
  int is_444;
  int bits;
};

struct VideoParser {
  ParserParams params;
  VideoFormat format = {};
  int surfaces = 0;
  int last_surface = -1;
  int last_order = 0;
  std::multimap<int, int> held;  // from orders to surfaces
  std::set<uint64_t> intact;     // the hashes of the frames that have come out right
};

struct VideoDecoder {
  DecoderParams params;
  std::vector<VideoSurface> surfaces;
  char *output = nullptr;
  bool is_mapped = false;

  size_t pitch() const { return (params.width + 255) / 256 * 256; }
  size_t output_size() const { return pitch() * params.height * 3 / 2; }
};

EXPORT int cuMemAlloc_v2(char **out, size_t size);
EXPORT int cuMemFree_v2(char *address);

// hash_last_nal is FNV-1a.
static uint64_t hash_last_nal(const Packet *packet) {
  std::string_view data(packet->payload, packet->size);
  std::string_view start_code("\0\0\1", 3);
  data.remove_prefix(data.rfind(start_code) + start_code.size());

  uint64_t hash = 0xcbf29ce484222325;
  for (uint8_t byte : data) hash = (hash ^ byte) * 0x100000001b3;
  return hash;
}

static bool look_up(uint64_t hash, FrameHeader *header, VideoSurface *surface) {
  const char *folder = getenv("ZEROCAM_DOUBLE_VIDEO");
  EXPECT(folder);
  FILE *file = fopen((folder + ("/" + std::to_string(hash))).c_str(), "rb");
  if (!file) return false;

  EXPECT(fread(header, sizeof *header, 1, file) == 1);
  surface->width = header->width;
  surface->height = header->height;
  surface->pixels.resize(header->width * header->height * 3 / 2);
  EXPECT(fread(surface->pixels.data(), surface->pixels.size(), 1, file) == 1);
  fclose(file);
  return true;
}

static void display_all_but(VideoParser *parser, size_t count) {
  while (parser->held.size() > count) {
    DisplayInfo info = {parser->held.begin()->second};
    parser->held.erase(parser->held.begin());
    parser->params.on_display(parser->params.user, &info);
  }
}

// announce_format reports whether the client has accepted the frame's format.
static bool announce_format(VideoParser *parser, const FrameHeader &header) {
  VideoFormat format = {};
  format.codec = parser->params.codec;
  format.progressive = 1;
  format.luma_depth_minus8 = header.bits - 8;
  format.chroma_depth_minus8 = header.bits - 8;
  format.min_surfaces = held_frames + 1;
  format.coded_width = (header.width + 15) / 16 * 16;
  format.coded_height = (header.height + 15) / 16 * 16;
  format.right = header.width;
  format.bottom = header.height;
  format.chroma = header.is_444 ? chroma_444 : chroma_420;
  if (memcmp(&format, &parser->format, sizeof format) == 0) return true;

  display_all_but(parser, 0);
  parser->format = format;
  parser->surfaces = parser->params.on_sequence(parser->params.user, &format);
  EXPECT(parser->surfaces == 0 || parser->surfaces >= format.min_surfaces);
  return parser->surfaces > 0;
}

static int take_free_surface(VideoParser *parser) {
  auto is_last_surface = [&](auto entry) { return entry.second == parser->last_surface; };
  do {
    parser->last_surface = (parser->last_surface + 1) % parser->surfaces;
  } while (std::any_of(parser->held.begin(), parser->held.end(), is_last_surface));
  return parser->last_surface;
}

EXPORT int cuvidCreateVideoParser(VideoParser **out, ParserParams *params) {
  ENTER_CONTEXT;
  EXPECT(params->display_delay == 0);
  *out = objects.create<VideoParser>({*params});
  return CUDA_SUCCESS;
}

EXPORT int cuvidDestroyVideoParser(VideoParser *parser) {
  ENTER_TO_RELEASE;
  objects.destroy(parser);
  return result;
}

// The lock is not held during the callbacks, because those may wait for other threads.
EXPORT int cuvidParseVideoData(VideoParser *parser, Packet *packet) {
  {
    ENTER_CONTEXT;
    EXPECT(objects.contains(parser) && packet->flags == packet_end_of_picture);
  }

  uint64_t hash = hash_last_nal(packet);
  FrameHeader header = {};
  VideoSurface surface;
  if (look_up(hash, &header, &surface)) {
    if (!announce_format(parser, header)) return CUDA_ERROR_UNKNOWN;
    surface.status = status_success;
  } else {
    header.order = parser->last_order + 2;
    surface.status = status_concealed;
  }
  if (parser->surfaces == 0) return CUDA_SUCCESS;

  if (header.needs == 0 || parser->intact.count(header.needs)) {
    parser->intact.insert(hash);
  } else {
    surface.pixels.clear();
  }
  if (header.is_idr) display_all_but(parser, 0);

  PictureParams picture = {};
  picture.surface = take_free_surface(parser);
  picture.result = &surface;
  int *order = (int *)&picture + (parser->params.codec == codec_h264 ? h264_order_index : hevc_order_index);
  std::fill_n(order, 2, header.order);
  if (!parser->params.on_picture(parser->params.user, &picture)) return CUDA_ERROR_UNKNOWN;

  parser->last_order = header.order;
  parser->held.insert({header.order, picture.surface});
  display_all_but(parser, held_frames);
  return CUDA_SUCCESS;
}

// Like most GPUs, this one decodes H.264 only at 8 bits.
EXPORT int cuvidGetDecoderCaps(Capabilities *can) {
  ENTER_CONTEXT;
  if (can->codec == codec_h264 && can->depth_minus8 > 0) return CUDA_SUCCESS;

  can->is_supported = 1;
  can->output_formats = 1;
  can->max_width = 4096;
  can->max_height = 4096;
  can->max_blocks = 65536;
  can->min_width = can->codec == codec_h264 ? 48 : 144;
  can->min_height = can->codec == codec_h264 ? 16 : 144;
  return CUDA_SUCCESS;
}

EXPORT int cuvidCreateDecoder(VideoDecoder **out, DecoderParams *params) {
  ENTER_CONTEXT;
  VideoDecoder decoder = {*params, std::vector<VideoSurface>(params->surfaces)};
  if (int error = cuMemAlloc_v2(&decoder.output, decoder.output_size())) return error;
  *out = objects.create(decoder);
  return CUDA_SUCCESS;
}

EXPORT int cuvidDestroyDecoder(VideoDecoder *decoder) {
  ENTER_TO_RELEASE;
  EXPECT(!decoder->is_mapped);
  int free_result = cuMemFree_v2(decoder->output);
  objects.destroy(decoder);
  return result ? result : free_result;
}

EXPORT int cuvidDecodePicture(VideoDecoder *decoder, PictureParams *picture) {
  ENTER_CONTEXT;
  EXPECT(objects.contains(decoder));
  decoder->surfaces.at(picture->surface) = *picture->result;
  return CUDA_SUCCESS;
}

EXPORT int cuvidGetDecodeStatus(VideoDecoder *decoder, int surface, int *status) {
  ENTER_CONTEXT;
  EXPECT(objects.contains(decoder));
  *status = decoder->is_mapped ? decoder->surfaces.at(surface).status : status_in_progress;
  return CUDA_SUCCESS;
}

static void write_nv12(const VideoDecoder &decoder, const VideoSurface &surface) {
  memset(decoder.output, junk, decoder.output_size());
  if (surface.pixels.empty()) return;

  const char *luma = surface.pixels.data();
  const char *blue = luma + surface.width * surface.height;
  const char *red = blue + surface.width * surface.height / 4;
  for (int y = 0; y < surface.height; y++) {
    memcpy(decoder.output + y * decoder.pitch(), luma + y * surface.width, surface.width);
  }
  for (int y = 0; y < surface.height / 2; y++) {
    char *row = decoder.output + (decoder.params.height + y) * decoder.pitch();
    for (int x = 0; x < surface.width / 2; x++) {
      row[2 * x] = *blue++;
      row[2 * x + 1] = *red++;
    }
  }
}

EXPORT int cuvidMapVideoFrame64(VideoDecoder *decoder, int index, char **address, unsigned *pitch,
                                MapParams *params) {
  ENTER_CONTEXT;
  EXPECT(objects.contains(decoder) && !decoder->is_mapped);
  decoder->is_mapped = true;
  *address = decoder->output;
  *pitch = decoder->pitch();

  enqueue(params->stream, [=] {
    EXPECT(objects.contains(decoder) && decoder->is_mapped);
    write_nv12(*decoder, decoder->surfaces.at(index));
  });
  return CUDA_SUCCESS;
}

EXPORT int cuvidUnmapVideoFrame64(VideoDecoder *decoder, char *address) {
  ENTER_TO_RELEASE;
  EXPECT(objects.contains(decoder) && decoder->is_mapped && address == decoder->output);
  decoder->is_mapped = false;
  memset(decoder->output, junk, decoder->output_size());
  return result;
}
