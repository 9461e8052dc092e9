// Runs a kernel's threads one at a time. Once a thread calls sync_block, the rest of
// its block get stacks of their own, and all take turns from barrier to barrier.
#undef _FORTIFY_SOURCE  // which refuses a jump to another stack
#include <setjmp.h>
#include <ucontext.h>

#include "device.h"

struct Fiber {
  jmp_buf resume;
  std::vector<char> stack;
  bool started, busy;
};

static Fiber fibers[1024];
static jmp_buf first_thread;
static unsigned current, first, threads;
static bool in_turns;
static const Kernel *running;
static const char *arguments;

static void become(unsigned thread) { current = thread, threadIdx = {thread % blockDim.x, thread / blockDim.x, 0}; }

static void yield() {
  if (!_setjmp(fibers[current].resume)) _longjmp(first_thread, 1);
}

static void fiber_main() {
  for (;;) running->run_thread(arguments), fibers[current].busy = false, yield();
}

static void resume(Fiber &fiber) {
  if (_setjmp(first_thread)) return;
  if (fiber.started) _longjmp(fiber.resume, 1);
  fiber.stack.resize(64 << 10), fiber.started = true;
  static ucontext_t context;
  getcontext(&context);
  context.uc_stack.ss_sp = fiber.stack.data(), context.uc_stack.ss_size = fiber.stack.size();
  makecontext(&context, fiber_main, 0);
  setcontext(&context);
}

// give_turns lets each thread after the first run, and tells whether any did.
static bool give_turns() {
  bool any = false;
  for (unsigned thread = threads; --thread > first;)
    if (fibers[thread].busy) any = true, become(thread), resume(fibers[thread]);
  become(first);
  return any;
}

void sync_block() {
  if (!in_turns) {
    in_turns = true, first = current;
    for (unsigned thread = first + 1; thread < threads; thread++) fibers[thread].busy = true;
  }
  if (current == first) give_turns();
  else yield();
}

static void run_block() {
  in_turns = false;
  for (unsigned thread = 0; thread < threads && !in_turns; thread++) become(thread), running->run_thread(arguments);
  while (in_turns && give_turns()) {}
}

// Blocks run last first, as a kernel must not depend on their order.
int run_grid(const Kernel &kernel, Dim grid, Dim block, const char *args) {
  gridDim = grid, blockDim = block, raised = 0, threads = block.x * block.y, running = &kernel, arguments = args;
  for (blockIdx.y = grid.y; blockIdx.y-- > 0;)
    for (blockIdx.x = grid.x; blockIdx.x-- > 0;) run_block();
  return raised;
}
