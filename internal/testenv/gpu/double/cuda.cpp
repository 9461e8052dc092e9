#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include <algorithm>
#include <deque>

#include "double.h"

using Work = std::deque<std::function<void()>>;

struct Stream {
  Work queued, *capture = nullptr;
  bool spoilt = false, polled = false;
  size_t done = 0;  // of all the work that it has ever had
};

struct Event {
  bool timed, blocking;
  double millis = 0;
  Stream *stream = nullptr;  // where it was last recorded
  Work *capture = nullptr;
  size_t after = 0;  // how much of that stream's work it follows
};

struct Resource {
  EglImage *image;
  char *bytes;
  size_t pitch;
};

enum Kind { device, pinned, registered };
struct Block {
  Kind kind;
  size_t size;
  char *seen;  // what the GPU reads at this address
  int gpu = current_gpu;
};

static int context_users[2], sticky_error;
static std::map<char *, Block> blocks;
static Owned objects;
static size_t device_bytes, device_limit = -1, functions;

#define ENTER_WITHOUT_CONTEXT      \
  std::lock_guard guard(big_lock); \
  if (int error = injected(__func__)) return error
#define ENTER                                                 \
  ENTER_WITHOUT_CONTEXT;                                      \
  EXPECT(current_gpu >= 0 && context_users[current_gpu] > 0); \
  if (sticky_error) return sticky_error

// A call that lets go of something does so even if it reports a failure, as nobody can try again.
#define ENTER_TO_RELEASE                                      \
  std::lock_guard guard(big_lock);                            \
  EXPECT(current_gpu >= 0 && context_users[current_gpu] > 0); \
  int failure = injected(__func__);                           \
  if (sticky_error) return sticky_error

template <class T> static int create(T **out, T value = {}) {
  objects.insert(*out = new T(value));
  return 0;
}

template <class T> static int destroy(T *object) {
  EXPECT(objects.erase(object) == 1);
  delete object;
  return 0;
}

static int queue(Stream *stream, std::function<void()> work) {
  EXPECT(objects.count(stream));
  (stream->capture ? *stream->capture : stream->queued).push_back(work);
  return 0;
}

// Work runs as late as it may, which shows a wait that is missing.
static int drain(Stream *stream, size_t end = -1) {
  EXPECT(objects.count(stream) && !stream->capture);
  while (stream->done < end && !stream->queued.empty()) {
    auto work = std::move(stream->queued.front());
    stream->queued.pop_front(), stream->done++;
    if (!sticky_error) work();
  }
  return sticky_error;
}

// joined holds the streams that a wait has drawn into another's capture.
static std::set<Stream *> joined;

// seen returns what the GPU reaches at a range, or null if it knows no such range.
static char *seen(char *address, size_t size) {
  auto after = blocks.upper_bound(address);
  if (after == blocks.begin()) return nullptr;
  auto [start, block] = *--after;
  return block.gpu == current_gpu && address + size <= start + block.size ? block.seen + (address - start) : nullptr;
}

// reaches_other_gpu tells whether any of a kernel's arguments is an address in another context.
static bool reaches_other_gpu(const std::string &args) {
  for (size_t at = 0; at + sizeof(char *) <= args.size(); at += sizeof(char *)) {
    char *address;
    memcpy(&address, &args[at], sizeof address);
    auto after = blocks.upper_bound(address);
    if (after == blocks.begin()) continue;
    auto [start, block] = *--after;
    if (block.gpu != current_gpu && address < start + block.size) return true;
  }
  return false;
}

bool on_gpu(void *address, size_t size) { return seen((char *)address, size); }
int queue_on(void *stream, std::function<void()> work) { return queue((Stream *)stream, work); }

static size_t pages(size_t size) { return (size + 4095) / 4096 * 4096; }

// swap_pages exchanges the first two pages beyond 2 MiB.
static void swap_pages(char *bytes, size_t size) {
  const size_t good = 2 << 20;
  if (size >= good + 8192) std::swap_ranges(bytes + good, bytes + good + 4096, bytes + good + 4096);
}

// allocate returns junk that ends at a page which faults.
static int allocate(char **out, size_t size, Kind kind) {
  EXPECT(size > 0);
  if (kind == device && device_bytes + size > device_limit) return 2;
  if (kind == device) device_bytes += size;
  char *base = (char *)mmap(nullptr, pages(size) + 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (base == MAP_FAILED) return 2;
  EXPECT(mprotect(base + pages(size), 4096, PROT_NONE) == 0);
  memset(base, 0xA5, pages(size));
  *out = base + (pages(size) - size) / 16 * 16;
  blocks[*out] = {kind, size, *out};
  return 0;
}

static int release(char *address, Kind kind) {
  EXPECT(blocks.count(address) && blocks[address].kind == kind && blocks[address].gpu == current_gpu);
  Block block = blocks[address];
  blocks.erase(address);
  if (kind == device) device_bytes -= block.size;
  if (kind != registered) EXPECT(munmap(address - (uintptr_t)address % 4096, pages(block.size) + 4096) == 0);
  else if (block.seen != address) free(block.seen);
  return 0;
}

void ruin(int error) { sticky_error = error; }

extern "C" {
size_t double_objects() {
  std::lock_guard guard(big_lock);
  return objects.gpus.size() - functions + blocks.size() + egl_images.size() + context_users[0] + context_users[1];
}
void double_leave_room(ptrdiff_t bytes) {
  std::lock_guard guard(big_lock);
  device_limit = device_bytes + bytes;
}

int cuInit(unsigned) { return injected(__func__); }
int cuGetErrorName(int code, const char **name) {
  static const std::map<int, const char *> names = {
      {1, "CUDA_ERROR_INVALID_VALUE"},   {2, "CUDA_ERROR_OUT_OF_MEMORY"},   {100, "CUDA_ERROR_NO_DEVICE"},
      {218, "CUDA_ERROR_INVALID_PTX"},   {500, "CUDA_ERROR_NOT_FOUND"},     {719, "CUDA_ERROR_LAUNCH_FAILED"},
      {801, "CUDA_ERROR_NOT_SUPPORTED"}, {802, "CUDA_ERROR_SYSTEM_NOT_READY"}, {999, "CUDA_ERROR_UNKNOWN"},
      {901, "CUDA_ERROR_STREAM_CAPTURE_INVALIDATED"}};
  *name = names.count(code) ? names.at(code) : nullptr;
  return !*name;
}
int cuGetErrorString(int, const char **text) { return *text = "from the double", 0; }
int cuDriverGetVersion(int *version) { return *version = 12000, injected(__func__); }
int cuDeviceGetCount(int *count) { return *count = gpu_count(), injected(__func__); }
int cuDeviceGet(int *device, int index) { return EXPECT(index >= 0 && index < gpu_count()), *device = index, injected(__func__); }
int cuDeviceGetName(char *name, int size, int gpu) { return snprintf(name, size, gpu ? "second double" : "driver double"), injected(__func__); }
int cuDeviceGetAttribute(int *value, int attribute, int) {
  EXPECT(attribute == 16 || attribute == 18 || attribute == 99);
  *value = attribute == 16 ? 2 : attribute == 18 ? quirk("integrated") : !quirk("no-host-register");
  return injected(__func__);
}
int cuDevicePrimaryCtxRetain(int **context, int gpu) {
  ENTER_WITHOUT_CONTEXT;
  if (gpu == 0 && quirk("first-gpu-taken")) return 46;
  return *context = &context_users[gpu], context_users[gpu]++, 0;
}
int cuDevicePrimaryCtxRelease_v2(int gpu) {
  std::lock_guard guard(big_lock);
  EXPECT(context_users[gpu]-- > 0);
  return injected(__func__);
}
int cuCtxGetFlags(unsigned *flags) { ENTER; return *flags = quirk("blocking-context") ? 4 : 0, 0; }
int cuCtxSetCurrent(int *context) { return current_gpu = context ? context - context_users : -1, injected(__func__); }

int cuMemAlloc_v2(char **out, size_t size) { ENTER; return allocate(out, size, device); }
int cuMemAllocManaged(char **, size_t, unsigned) { return EXPECT(!"the CPU shares only pinned memory"), 1; }
int cuMemFree_v2(char *address) { ENTER_TO_RELEASE; return release(address, device), failure; }
int cuMemHostAlloc(char **out, size_t size, unsigned) { ENTER; return allocate(out, size, pinned); }
int cuMemFreeHost(char *address) { ENTER_TO_RELEASE; return release(address, pinned), failure; }
int cuMemHostRegister_v2(char *address, size_t size, unsigned) {
  ENTER;
  EXPECT(!seen(address, 1));
  blocks[address] = {registered, size, quirk("stale-mapping") ? (char *)memcpy(malloc(size), address, size) : address};
  return 0;
}
int cuMemHostUnregister(char *address) { ENTER_TO_RELEASE; return release(address, registered), failure; }
int cuMemHostGetDevicePointer_v2(char **out, char *address, unsigned) {
  ENTER;
  EXPECT(*out = seen(address, 1));
  return 0;
}
int cuMemcpyHtoDAsync_v2(char *to, char *from, size_t size, Stream *stream) {
  ENTER;
  EXPECT(seen(to, size));
  if (!seen(from, size)) return memcpy(to, from, size), 0;  // pageable memory is read at once
  bool scramble = quirk("wrong-pages") && blocks.count(from) && blocks[from].kind == registered;
  return queue(stream, [=] {
    EXPECT(seen(from, size));
    memcpy(to, seen(from, size), size);
    if (scramble) swap_pages(to, size);
  });
}
int cuMemcpyDtoHAsync_v2(char *to, char *from, size_t size, Stream *stream) {
  ENTER;
  EXPECT(seen(to, size) && seen(from, size));
  return queue(stream, [=] { memcpy(to, from, size); });
}
int cuMemsetD8Async(char *to, unsigned char value, size_t size, Stream *stream) {
  ENTER;
  EXPECT(seen(to, size));
  return queue(stream, [=] { memset(to, value, size); });
}

struct Memcpy2D {
  struct {
    size_t x, y;
    int type;
    char *host, *device;
    Resource *array;
    size_t pitch;
  } from, to;
  size_t row_bytes, rows;
};
int cuMemcpy2DAsync_v2(const Memcpy2D *given, Stream *stream) {
  ENTER;
  Memcpy2D c = *given;
  EXPECT(c.to.type == 2 && seen(c.to.device, c.to.pitch * c.rows) && (c.from.type == 2 || objects.count(c.from.array)));
  if (c.from.type == 3) c.from.device = c.from.array->bytes, c.from.pitch = c.from.array->pitch;
  return queue(stream, [=] {
    for (size_t y = 0; y < c.rows; y++) memcpy(c.to.device + y * c.to.pitch, c.from.device + y * c.from.pitch, c.row_bytes);
  });
}

int cuModuleLoadDataEx(std::string **out, const char *ptx, unsigned, int *, void **) {
  ENTER;
  return strstr(ptx, ".version") ? create(out, std::string(ptx)) : 218;
}
int cuModuleUnload(std::string *module) { ENTER_TO_RELEASE; return destroy(module), failure; }
int cuModuleGetFunction(const Kernel **out, std::string *module, const char *name) {
  ENTER;
  if (module->find(".entry " + std::string(name) + "(") == std::string::npos) return 500;
  EXPECT(objects.count(module) && kernels.count(name));
  static std::map<std::string, Kernel> loaded[] = {kernels, kernels};
  functions += !objects.count(*out = &loaded[current_gpu].at(name));
  return objects.insert(*out), 0;
}
int cuLaunchKernel(const Kernel *kernel, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz,
                   unsigned, Stream *stream, void **params, void **extra) {
  ENTER;
  EXPECT(!params && extra[0] == (void *)1 && extra[2] == (void *)2 && !extra[4]);
  if (*(size_t *)extra[3] != kernel->args_size || bx * by * bz > 1024 || gy > 65535)
    return stream->spoilt = stream->capture, 1;
  std::string args((char *)extra[1], kernel->args_size);
  EXPECT(objects.count(kernel) && (gpu_count() == 1 || !reaches_other_gpu(args)));
  return queue(stream, [=] { sticky_error = run_grid(*kernel, {gx, gy, gz}, {bx, by, bz}, args.data()); });
}

int cuStreamCreate(Stream **out, unsigned flags) { ENTER; EXPECT(flags == 1); return create(out); }
int cuStreamDestroy_v2(Stream *stream) { ENTER_TO_RELEASE; return destroy(stream), failure; }
static bool hangs() {
  const char *path = getenv("ZEROCAM_DOUBLE_HANG");
  return path && access(path, F_OK) == 0;
}
int cuStreamSynchronize(Stream *stream) {
  while (hangs()) usleep(1000);
  ENTER;
  return drain(stream);
}
int cuStreamQuery(Stream *stream) {
  if (hangs()) return 600;
  ENTER;
  if ((stream->polled = !stream->polled)) return 600;  // it is never ready at once
  return drain(stream);
}

int cuEventCreate(Event **out, unsigned flags) { ENTER; return create(out, Event{!(flags & 2), (flags & 1) != 0}); }
int cuEventDestroy_v2(Event *event) { ENTER_TO_RELEASE; return destroy(event), failure; }
static int record(Event *event, Stream *stream) {
  EXPECT(objects.count(event) && objects.count(stream));
  event->stream = stream, event->capture = stream->capture, event->after = stream->done + stream->queued.size() + event->timed;
  if (!event->timed) return 0;
  return queue(stream, [=] {
    timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    event->millis = now.tv_sec * 1e3 + now.tv_nsec / 1e6;
  });
}
int cuEventRecord(Event *event, Stream *stream) {
  ENTER;
  EXPECT(!stream->capture || !event->timed);
  return record(event, stream);
}
int cuEventRecordWithFlags(Event *event, Stream *stream, unsigned flags) {
  ENTER;
  EXPECT(stream->capture && flags == 1);
  return record(event, stream);
}
int cuEventSynchronize(Event *event) {
  while (hangs()) usleep(1000);
  ENTER;
  EXPECT(event->blocking && event->stream);
  return drain(event->stream);
}
int cuEventElapsedTime(float *millis, Event *start, Event *end) {
  ENTER;
  EXPECT(start->millis > 0 && end->millis > 0 && (end->stream != start->stream || end->millis >= start->millis));
  return *millis = end->millis - start->millis, 0;
}
int cuStreamWaitEvent(Stream *stream, Event *event, unsigned flags) {
  ENTER;
  EXPECT(flags == 0 && objects.count(stream) && objects.count(event) && event->stream);
  EXPECT(!stream->capture || stream->capture == event->capture);
  if (!event->capture) return queue(stream, [seen = *event] { drain(seen.stream, seen.after); });
  if (!stream->capture) stream->capture = event->capture, joined.insert(stream);
  return 0;
}

int cuStreamBeginCapture_v2(Stream *stream, int mode) { ENTER; EXPECT(mode == 1); return create(&stream->capture); }
int cuStreamEndCapture(Stream *stream, Work **graph) {
  ENTER_TO_RELEASE;
  *graph = stream->capture, stream->capture = nullptr;
  for (Stream *other : std::set(joined))
    if (other->capture == *graph) other->capture = nullptr, joined.erase(other);
  if (!stream->spoilt && !failure) return 0;
  return destroy(*graph), *graph = nullptr, stream->spoilt = false, failure ? failure : 901;
}
int cuGraphInstantiateWithFlags(Work **out, Work *graph, unsigned long long) { ENTER; return create(out, *graph); }
int cuGraphDestroy(Work *graph) { ENTER_TO_RELEASE; return destroy(graph), failure; }
int cuGraphExecDestroy(Work *graph) { ENTER_TO_RELEASE; return destroy(graph), failure; }
int cuGraphUpload(Work *graph, Stream *) { ENTER; EXPECT(objects.count(graph)); return 0; }
int cuGraphLaunch(Work *graph, Stream *stream) {
  ENTER;
  EXPECT(objects.count(graph));
  for (auto &work : *graph) queue(stream, work);
  return 0;
}

int cuGraphicsEGLRegisterImage(Resource **out, EglImage *image, unsigned flags) {
  ENTER;
  EXPECT(egl_images.count(image) && image->gpu == current_gpu && !image->registered && flags == 0);
  image->registered = true;
  Resource resource = {image, image->bytes, image->stride};
  if (quirk("stale-image") || quirk("wrong-image")) {  // a snapshot, with a pitch of its own
    resource.pitch += 32;
    resource.bytes = (char *)malloc(resource.pitch * image->rows);
    for (size_t y = 0; y < image->rows; y++)
      memcpy(resource.bytes + y * resource.pitch, image->bytes + y * image->stride, image->stride);
    if (quirk("wrong-image")) swap_pages(resource.bytes, resource.pitch * image->rows);
  }
  if (quirk("integrated")) blocks[resource.bytes] = {registered, resource.pitch * image->rows, resource.bytes};
  return create(out, resource);
}
struct EglFrame {
  void *planes[3];
  unsigned width, height, depth, pitch, plane_count, channels, type, color_format, array_format;
};
int cuGraphicsResourceGetMappedEglFrame(EglFrame *frame, Resource *resource, unsigned, unsigned) {
  ENTER;
  bool linear = quirk("integrated") && !quirk("array-frames");
  *frame = {{linear ? (void *)resource->bytes : resource}, (unsigned)resource->image->stride,
            (unsigned)resource->image->rows, 1, linear ? (unsigned)resource->pitch : 0, 1, 1, linear, 0, 1};
  return 0;
}
int cuGraphicsUnregisterResource(Resource *resource) {
  std::lock_guard guard(big_lock);
  int failure = injected(__func__);
  resource->image->registered = false;
  blocks.erase(resource->bytes);
  if (resource->bytes != resource->image->bytes) free(resource->bytes);
  return destroy(resource), failure ? failure : sticky_error;
}
}
