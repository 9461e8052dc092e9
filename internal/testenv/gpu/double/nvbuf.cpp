// libnvbufsurface. A surface has three copies of its bytes, which only the syncs bring
// into step: the dmabuf that the camera fills, what the CPU's mapping shows, and what
// the GPU sees. Members are reached by their offsets in NVIDIA's headers.
#include <sys/mman.h>
#include <unistd.h>

#include "double.h"

using Bytes = std::vector<char>;

struct Layout {
  size_t request_size, tag, batch_size, params_size;
};
static const Layout layout5 = {80, 40, 64, 384}, layout7 = {120, 76, 72, 416};
enum { batch_filled = 8, params_address = 280, params_image = 312 };

struct Surface {
  Bytes batch, params;
  int fd, lent;  // lent is the test's descriptor that fd duplicates, or -1
  size_t width, rows, pitch;
  char *dmabuf;
  Bytes cpu, clean, gpu;  // clean is cpu as of the last sync
  bool mapped;
  EglImage *image;
};

static int jetpack;
static bool loaded_with_window_system;
static std::map<char *, Surface *> surfaces;
static std::set<int> lent;

template <class T> static T &member(char *base, size_t offset) { return *(T *)(base + offset); }

static Surface &find(char *handle, int index, int plane = 0) {
  EXPECT(surfaces.count(handle) && index == 0 && plane == 0);
  EXPECT(member<uint32_t>(handle, batch_filled) == 1);
  return *surfaces[handle];
}

// open_memory leaves the descriptor open across exec, for the caller to correct.
static void open_memory(Surface &s, size_t size) {
  s.lent = -1;
  char *list = getenv("ZEROCAM_DOUBLE_DMABUFS");
  while (list && s.lent < 0) {
    EXPECT(*list);
    int fd = strtol(list, &list, 10);
    if (lent.insert(fd).second) s.lent = fd;
  }
  s.fd = list ? dup(s.lent) : memfd_create("zerocam-surface", 0);
  EXPECT(list ? lseek(s.fd, 0, SEEK_END) >= (off_t)size : ftruncate(s.fd, quirk("short-surface") ? size - s.pitch : size) == 0);
  s.dmabuf = (char *)mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, s.fd, 0);
  EXPECT(s.dmabuf != MAP_FAILED);
}

static void describe(Surface &s, const Layout &layout) {
  const size_t moved = 8;
  s.batch.resize(layout.batch_size + moved), s.params.resize(layout.params_size + moved);
  char *batch = s.batch.data() + (quirk("moved-batch") ? moved : 0), *params = s.params.data();
  member<uint32_t>(batch, 4) = 1, member<uint32_t>(batch, 16) = 4, member<char *>(batch, 24) = params;
  member<uint32_t>(params, 0) = s.width, member<uint32_t>(params, 4) = s.rows, member<uint32_t>(params, 8) = s.pitch;
  member<uint32_t>(params, 12) = 19;
  member<int64_t>(params, 24) = quirk("no-descriptor") ? -1 : s.fd, member<uint32_t>(params, 32) = s.gpu.size();
  char *planes = params + 48 + (quirk("moved-params") ? moved : 0);
  const size_t values[] = {s.width, s.rows, s.pitch, 0, s.gpu.size(), 4};  // each an array with one plane
  member<uint32_t>(planes, 0) = 1;
  for (int i = 0; i < 6; i++) member<uint32_t>(planes, 4 + 16 * i) = values[i];
}

#define ENTER                      \
  std::lock_guard guard(big_lock); \
  if (injected(__func__)) return -1
// A function that frees does so even as it fails, so that the rest can follow.
#define ENTER_TO_FREE std::lock_guard guard(big_lock)
#define FREED (injected(__func__) ? -1 : 0)

extern "C" {
void load_nvbufsurface(int release) { jetpack = release, loaded_with_window_system = names_window_system(); }

int NvBufSurfaceAllocate(char **out, uint32_t count, char *given) {
  ENTER;
  const Layout &layout = (jetpack >= 7) != quirk("other-layout") ? layout7 : layout5;
  auto word = [=](size_t offset) { return member<uint32_t>(given, offset); };
  EXPECT(count == 1 && word(0) == 0 && word(4) > 0 && word(8) > 0 && word(12) == 0 && word(16) == 0);
  EXPECT(word(20) == 19 && word(24) == 0 && word(28) == 4);  // RGBA, pitch layout, surface array
  // A tag in the wrong place must fall into reserved space, and so be lost.
  size_t tag = quirk("other-layout") ? layout5.tag + layout7.tag - layout.tag : layout.tag;
  for (size_t at = 32; at < layout.request_size; at += 4) EXPECT(word(at) == (at == tag ? 0x200 : 0));
  if (word(4) > 16384 || word(8) > 16384) return -1;

  Surface &s = *new Surface{};
  s.width = word(4), s.rows = word(8);
  s.pitch = (4 * s.width + (quirk("gaps") ? 256 : 255)) / 256 * 256;
  s.gpu.assign(s.pitch * s.rows, '\xA5');
  open_memory(s, s.gpu.size());
  describe(s, layout);
  surfaces[*out = s.batch.data()] = &s;
  return 0;
}

int NvBufSurfaceDestroy(char *handle) {
  ENTER_TO_FREE;
  EXPECT(surfaces.count(handle));
  Surface *s = surfaces.extract(handle).mapped();
  EXPECT(!s->mapped && !s->image);
  EXPECT(munmap(s->dmabuf, s->gpu.size()) == 0 && close(s->fd) == 0);
  lent.erase(s->lent);
  delete s;
  return FREED;
}

int NvBufSurfaceMap(char *handle, int index, int plane, int access) {
  ENTER;
  Surface &s = find(handle, index, plane);
  EXPECT(!s.mapped && access == 2);
  if (quirk("no-address")) return 0;
  s.mapped = true;
  s.cpu = s.clean = Bytes(s.gpu.size(), '\x5A');
  member<char *>(s.params.data(), params_address) = s.cpu.data();
  return 0;
}

int NvBufSurfaceUnMap(char *handle, int index, int plane) {
  ENTER_TO_FREE;
  Surface &s = find(handle, index, plane);
  EXPECT(s.mapped);
  s.mapped = false;
  member<char *>(s.params.data(), params_address) = nullptr;
  return FREED;
}

// What the CPU wrote and did not sync is lost, as when a cache is invalidated.
int NvBufSurfaceSyncForCpu(char *handle, int index, int plane) {
  ENTER;
  Surface &s = find(handle, index, plane);
  EXPECT(s.mapped);
  memcpy(s.cpu.data(), s.dmabuf, s.cpu.size());
  s.clean = s.cpu;
  return 0;
}

int NvBufSurfaceSyncForDevice(char *handle, int index, int plane) {
  ENTER;
  Surface &s = find(handle, index, plane);
  EXPECT(s.mapped);
  if (s.cpu != s.clean) memcpy(s.dmabuf, s.cpu.data(), s.cpu.size()), s.clean = s.cpu;
  memcpy(s.gpu.data(), s.dmabuf, s.gpu.size());
  return 0;
}

int NvBufSurfaceMapEglImage(char *handle, int index) {
  ENTER;
  Surface &s = find(handle, index);
  if (loaded_with_window_system || names_window_system()) return -1;
  EXPECT(default_display_initialised && current_gpu == 0 && !s.image);
  EXPECT(4 * s.width == s.pitch);  // padding would be no part of the image
  if (quirk("no-image")) return 0;
  egl_images.insert(s.image = new EglImage{s.gpu.data(), s.pitch, s.rows, false});
  member<EglImage *>(s.params.data(), params_image) = s.image;
  return 0;
}

int NvBufSurfaceUnMapEglImage(char *handle, int index) {
  ENTER_TO_FREE;
  Surface &s = find(handle, index);
  EXPECT(egl_images.erase(s.image) && !s.image->registered);
  delete s.image;
  member<EglImage *>(s.params.data(), params_image) = s.image = nullptr;
  return FREED;
}
}
