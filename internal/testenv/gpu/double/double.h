// A stand-in for libcuda, libEGL and libnvbufsurface. It runs the real kernels on the
// host, defers all work until its stream is waited for, and aborts on a call that
// breaks the vendors' rules. double.go and jetson.go list its settings.
#pragma once
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#define EXPECT(condition) \
  ((condition) ? (void)0 : (fprintf(stderr, "driver double: %s breaks the rule %s\n", __func__, #condition), abort()))

inline std::recursive_mutex big_lock;

inline bool quirk(const char *name) {
  const char *quirks = getenv("ZEROCAM_DOUBLE_QUIRKS");
  return quirks && strstr(quirks, name);
}

// scripted is [injected] for the failure that sweep.go has planned.
int scripted(const char *function);

// injected returns the error that a call was set up to fail with, or 0. The setting
// is function=code, or function=code@n for the nth call since the setting changed.
inline int injected(const char *function) {
  if (int error = scripted(function)) return error;
  const char *setting = getenv("ZEROCAM_DOUBLE_FAIL");
  size_t length = strlen(function);
  if (!setting || strncmp(setting, function, length) != 0 || setting[length] != '=') return 0;
  if (const char *nth = strchr(setting, '@')) {
    std::lock_guard guard(big_lock);
    static std::string counted;
    static int calls;
    if (counted != setting) counted = setting, calls = 0;
    if (++calls != atoi(nth + 1)) return 0;
  }
  return atoi(setting + length + 1);
}

inline int gpu_count() { return quirk("two-gpus") ? 2 : 1; }
// current_gpu is the one whose context is current on this thread, or -1.
inline thread_local int current_gpu = -1;

// Owned is a set of objects, each of which exists only in the context that made it.
struct Owned {
  std::map<const void *, int> gpus;
  void insert(const void *object) { EXPECT(current_gpu >= 0), gpus[object] = current_gpu; }
  bool count(const void *object) { return gpus.count(object) && gpus[object] == current_gpu; }
  int erase(const void *object) { return count(object) ? gpus.erase(object) : 0; }
};

struct Dim {
  unsigned x, y, z;
};

struct Kernel {
  size_t args_size;
  std::function<void(const char *args)> run_thread;
};

extern const std::map<std::string, Kernel> kernels;
// run_grid returns the CUDA error that the kernel raised, or 0.
int run_grid(const Kernel &kernel, Dim grid, Dim block, const char *args);

// These are for libraries that work on the GPU's memory and streams.
bool on_gpu(void *address, size_t size);
int queue_on(void *stream, std::function<void()> work);

// ruin has every later call that needs a context fail, as after a kernel's fault.
void ruin(int error);

struct EglImage {
  char *bytes;
  size_t stride, rows;
  bool registered;
  int gpu = 0;
};

inline std::set<EglImage *> egl_images;
inline bool default_display_initialised;

// names_window_system tells whether EGL's default display would be a server's.
inline bool names_window_system() { return getenv("DISPLAY") || getenv("WAYLAND_DISPLAY"); }
