#include "double.h"

static bool planned;
static std::string calls;  // their names, each with a space after it
static size_t calls_left;
static int planned_error;

int scripted(const char *function) {
  std::lock_guard guard(big_lock);
  if (!planned) return 0;
  calls += function, calls += ' ';
  if (--calls_left != 0) return 0;
  planned = false;
  if (planned_error == 719) ruin(planned_error);
  return strncmp(function, "egl", 3) == 0 ? 0x3003 : planned_error;  // EGL_BAD_ALLOC
}

extern "C" void double_plan(size_t nth, int error) {
  std::lock_guard guard(big_lock);
  planned = true, calls.clear(), calls_left = nth, planned_error = error;
}

extern "C" const char *double_end_plan() {
  std::lock_guard guard(big_lock);
  return planned = false, calls.c_str();
}
