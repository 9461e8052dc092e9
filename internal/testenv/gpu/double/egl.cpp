#include <sys/mman.h>
#include <unistd.h>

#include "double.h"

static thread_local int last_error;
static int other_device, default_display;

// Each GPU is both a device and its display.
struct Gpu {
  int index;
  bool initialised;
};
static Gpu gpus[] = {{0}, {1}};
static bool known(Gpu *gpu) { return gpu == &gpus[0] || gpu == &gpus[1]; }

// Every EGL call sets the error.
#define ENTER                                 \
  std::lock_guard guard(big_lock);            \
  if ((last_error = injected(__func__))) return 0

static int eglQueryDevicesEXT(int room, void **devices, int *count) {
  ENTER;
  EXPECT(room > gpu_count());
  devices[0] = &other_device, *count = 1;
  for (int i = gpu_count(); i-- > 0;) devices[(*count)++] = &gpus[i];  // not in CUDA's order
  return 1;
}

static int eglQueryDeviceAttribEXT(Gpu *device, int attribute, intptr_t *value) {
  ENTER;
  if (!known(device) || attribute != 0x323A) return last_error = 0x3004, 0;
  return *value = device->index, 1;
}

static void *eglGetPlatformDisplayEXT(int platform, Gpu *device, const int *) {
  ENTER;
  EXPECT(platform == 0x313F && known(device));
  return device;
}

// No window system answers here.
static void *eglGetDisplay(void *native) {
  ENTER;
  EXPECT(!native);
  return names_window_system() ? nullptr : &default_display;
}

static int eglInitialize(Gpu *on, int *, int *) {
  ENTER;
  if ((void *)on == &default_display) return default_display_initialised = true;
  EXPECT(known(on));
  return on->initialised = true;
}

static const char *eglQueryString(Gpu *on, int name) {
  ENTER;
  EXPECT(known(on) && on->initialised && name == 0x3055);
  return "EGL_KHR_image_base EGL_EXT_image_dma_buf_import EGL_EXT_image_dma_buf_import_modifiers";
}

static EglImage *eglCreateImageKHR(Gpu *on, void *context, unsigned target, void *buffer, const int *list) {
  ENTER;
  EXPECT(known(on) && on->initialised && !context && target == 0x3270 && !buffer);
  std::map<int, int> given;
  for (; *list != 0x3038; list += 2) EXPECT(given.emplace(list[0], list[1]).second);
  int width = given.at(0x3057), rows = given.at(0x3056), fd = given.at(0x3272), pitch = given.at(0x3274);
  EXPECT(given.size() == 8 && given.at(0x3273) == 0 && given.at(0x3443) == 0 && given.at(0x3444) == 0);
  std::string format((char *)&given.at(0x3271), 4);
  if (format == "R8  " && quirk("no-r8")) return last_error = 0x3009, nullptr;
  EXPECT((format == "R8  " && width == pitch) || (format == "AB24" && 4 * width == pitch));
  EXPECT((off_t)pitch * rows <= lseek(fd, 0, SEEK_END));
  char *bytes = (char *)mmap(nullptr, (size_t)pitch * rows, PROT_READ, MAP_SHARED, fd, 0);
  EXPECT(bytes != MAP_FAILED);
  return *egl_images.insert(new EglImage{bytes, (size_t)pitch, (size_t)rows, false, on->index}).first;
}

static int eglDestroyImageKHR(Gpu *on, EglImage *image) {
  std::lock_guard guard(big_lock);
  last_error = injected(__func__);
  EXPECT(known(on) && egl_images.erase(image) && !image->registered && image->gpu == on->index);
  munmap(image->bytes, image->stride * image->rows);
  delete image;
  return !last_error;
}

extern "C" int eglGetError() {
  int error = last_error ? last_error : 0x3000;
  return last_error = 0, error;
}

#define ENTRY(name) {#name, (void *)name}
extern "C" void *eglGetProcAddress(const char *name) {
  static const std::map<std::string, void *> functions = {
      ENTRY(eglQueryDevicesEXT), ENTRY(eglQueryDeviceAttribEXT), ENTRY(eglGetPlatformDisplayEXT), ENTRY(eglInitialize),
      ENTRY(eglQueryString),     ENTRY(eglCreateImageKHR),       ENTRY(eglDestroyImageKHR),       ENTRY(eglGetDisplay)};
  return functions.count(name) ? functions.at(name) : nullptr;
}
