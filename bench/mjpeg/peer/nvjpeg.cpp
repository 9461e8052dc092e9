// Times each of nvJPEG's back ends on some JPEG files, one frame at a time, from the coded bytes in
// ordinary memory until the planes are complete on the GPU. It prints a line of JSON for each file and
// back end, with a median in microseconds or with an error.
//
// Usage: nvjpeg RUNS FILE...
#include <cuda_runtime_api.h>
#include <nvjpeg.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <fstream>
#include <functional>
#include <iterator>
#include <stdexcept>
#include <string>
#include <vector>

#define CHECK(call) check(call, #call)

namespace {

// Both libraries return 0 for success.
void check(int status, const std::string &call) {
  if (status != 0) {
    throw std::runtime_error(call.substr(0, call.find('(')) + " gave " + std::to_string(status));
  }
}

// Cleanup calls its functions at the end of a scope, the last first.
class Cleanup {
 public:
  void add(std::function<int()> release) { releases.push_back(release); }

  ~Cleanup() {
    for (auto release = releases.rbegin(); release != releases.rend(); ++release) {
      if (int status = (*release)()) fprintf(stderr, "freeing an object gave %d\n", status);
    }
  }

 private:
  std::vector<std::function<int()>> releases;
};

// Job is what every back end needs to decode one file.
struct Job {
  const std::vector<unsigned char> &jpeg;
  nvjpegBackend_t backend;
  nvjpegHandle_t handle;
  cudaStream_t stream;
  nvjpegImage_t image;
};

// A Decode queues the decoding of the job's file.
using Decode = std::function<void()>;

nvjpegJpegState_t create_state(Job &job, Cleanup &cleanup) {
  nvjpegJpegState_t state;
  CHECK(nvjpegJpegStateCreate(job.handle, &state));
  cleanup.add([=] { return nvjpegJpegStateDestroy(state); });
  return state;
}

// prepare_simple decodes with a single call, and leaves the choice of back end to nvJPEG.
Decode prepare_simple(Job &job, Cleanup &cleanup) {
  nvjpegJpegState_t state = create_state(job, cleanup);
  return [&job, state] {
    CHECK(nvjpegDecode(job.handle, state, job.jpeg.data(), job.jpeg.size(), NVJPEG_OUTPUT_YUV, &job.image, job.stream));
  };
}

// prepare_batched decodes batches of one, which is the way to the hardware back end.
Decode prepare_batched(Job &job, Cleanup &cleanup) {
  nvjpegJpegState_t state = create_state(job, cleanup);
  CHECK(nvjpegDecodeBatchedInitialize(job.handle, state, 1, 1, NVJPEG_OUTPUT_YUV));
  return [&job, state] {
    const unsigned char *data = job.jpeg.data();
    size_t size = job.jpeg.size();
    CHECK(nvjpegDecodeBatched(job.handle, state, &data, &size, &job.image, job.stream));
  };
}

// prepare_decoupled names the back end for a single image. In a small batch, nvJPEG would pass over its
// Huffman decoder for the GPU.
Decode prepare_decoupled(Job &job, Cleanup &cleanup) {
  nvjpegJpegDecoder_t decoder;
  CHECK(nvjpegDecoderCreate(job.handle, job.backend, &decoder));
  cleanup.add([=] { return nvjpegDecoderDestroy(decoder); });

  nvjpegBufferPinned_t pinned;
  CHECK(nvjpegBufferPinnedCreate(job.handle, nullptr, &pinned));
  cleanup.add([=] { return nvjpegBufferPinnedDestroy(pinned); });

  nvjpegBufferDevice_t device;
  CHECK(nvjpegBufferDeviceCreate(job.handle, nullptr, &device));
  cleanup.add([=] { return nvjpegBufferDeviceDestroy(device); });

  nvjpegJpegState_t state;
  CHECK(nvjpegDecoderStateCreate(job.handle, decoder, &state));
  cleanup.add([=] { return nvjpegJpegStateDestroy(state); });
  CHECK(nvjpegStateAttachPinnedBuffer(state, pinned));
  CHECK(nvjpegStateAttachDeviceBuffer(state, device));

  nvjpegJpegStream_t parsed;
  CHECK(nvjpegJpegStreamCreate(job.handle, &parsed));
  cleanup.add([=] { return nvjpegJpegStreamDestroy(parsed); });

  nvjpegDecodeParams_t params;
  CHECK(nvjpegDecodeParamsCreate(job.handle, &params));
  cleanup.add([=] { return nvjpegDecodeParamsDestroy(params); });
  CHECK(nvjpegDecodeParamsSetOutputFormat(params, NVJPEG_OUTPUT_YUV));

  return [=, &job] {
    CHECK(nvjpegJpegStreamParse(job.handle, job.jpeg.data(), job.jpeg.size(), 0, 0, parsed));
    CHECK(nvjpegDecodeJpegHost(job.handle, decoder, state, params, parsed));
    CHECK(nvjpegDecodeJpegTransferToDevice(job.handle, decoder, state, parsed, job.stream));
    CHECK(nvjpegDecodeJpegDevice(job.handle, decoder, state, &job.image, job.stream));
  };
}

struct Way {
  const char *name;
  nvjpegBackend_t backend;
  Decode (*prepare)(Job &, Cleanup &);
};

const Way ways[] = {
    {"default", NVJPEG_BACKEND_DEFAULT, prepare_simple},
    {"hybrid", NVJPEG_BACKEND_HYBRID, prepare_decoupled},
    {"GPU hybrid", NVJPEG_BACKEND_GPU_HYBRID, prepare_decoupled},
    {"hardware", NVJPEG_BACKEND_HARDWARE, prepare_batched},
};

void allocate_planes(Job &job, Cleanup &cleanup) {
  int components;
  nvjpegChromaSubsampling_t subsampling;
  int widths[NVJPEG_MAX_COMPONENT];
  int heights[NVJPEG_MAX_COMPONENT];
  CHECK(nvjpegGetImageInfo(job.handle, job.jpeg.data(), job.jpeg.size(), &components, &subsampling, widths, heights));

  for (int i = 0; i < components; i++) {
    void *plane;
    CHECK(cudaMallocPitch(&plane, &job.image.pitch[i], widths[i], heights[i]));
    cleanup.add([=] { return cudaFree(plane); });
    job.image.channel[i] = static_cast<unsigned char *>(plane);
  }
}

double median_us(const Way &way, const std::vector<unsigned char> &jpeg, int runs) {
  Job job = {jpeg, way.backend, nullptr, nullptr, {}};
  Cleanup cleanup;
  CHECK(nvjpegCreateEx(way.backend, nullptr, nullptr, 0, &job.handle));
  cleanup.add([&] { return nvjpegDestroy(job.handle); });
  CHECK(cudaStreamCreateWithFlags(&job.stream, cudaStreamNonBlocking));
  cleanup.add([&] { return cudaStreamDestroy(job.stream); });
  allocate_planes(job, cleanup);
  Decode decode = way.prepare(job, cleanup);

  const int warm_up_runs = 3;
  std::vector<double> times;
  for (int run = -warm_up_runs; run < runs; run++) {
    auto start = std::chrono::steady_clock::now();
    decode();
    CHECK(cudaStreamSynchronize(job.stream));
    std::chrono::duration<double, std::micro> elapsed = std::chrono::steady_clock::now() - start;
    if (run >= 0) times.push_back(elapsed.count());
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

}  // namespace

int main(int count, char **arguments) {
  int runs = count > 2 ? atoi(arguments[1]) : 0;
  if (runs < 1) {
    fprintf(stderr, "usage: nvjpeg RUNS FILE...\n");
    return 2;
  }

  for (int i = 2; i < count; i++) {
    std::ifstream file(arguments[i], std::ios::binary);
    std::vector<unsigned char> jpeg(std::istreambuf_iterator<char>(file), {});
    for (const Way &way : ways) {
      printf("{\"file\": \"%s\", \"name\": \"%s\", ", arguments[i], way.name);
      try {
        printf("\"us\": %.1f}\n", median_us(way, jpeg, runs));
      } catch (const std::runtime_error &error) {
        printf("\"error\": \"%s\"}\n", error.what());
      }
    }
  }
}
