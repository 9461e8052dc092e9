// Most of these kernels have a thread for each element. The first view is the output.
#pragma once
#include "internal/infer/cudaengine/common/function.cuh"
#include "walk.cuh"

namespace net {

enum { max_steps = 8, map_run = 4 };

// Step and Chain are lower.Step and a list of those.
struct Step {
  Function function;
  int operand;
  float value;
};

struct Chain {
  Step steps[max_steps];
  int length;
};

// Request is one image of a batch. instance.go describes the fields.
struct Request {
  u64 input, argument;
};

// copy_element copies 16 bytes as they are if that is the size of an element. Otherwise it converts.
DEVICE void copy_element(const Walk &w, u8 *to, const u8 *from) {
  if (w.views[0].element_size == sizeof(Float4)) {
    *(Float4 *)to = *(const Float4 *)from;
  } else {
    store(w, w.views[0], to, 0, load(w.views[1], from));
  }
}

// operand_of returns the second argument of a step's function.
DEVICE float operand_of(Step step, float first, float second, float third) {
  float y = step.value;
  y = step.operand == 1 ? first : y;
  y = step.operand == 2 ? second : y;
  return step.operand == 3 ? third : y;
}

}  // namespace net

KERNEL net_copy(net::Walk w) {
  u8 *addresses[2];
  net::locate(w, thread_x(), addresses);
  net::wait_for_earlier_kernels();
  if (thread_x() < w.count) {
    net::copy_element(w, addresses[0], addresses[1]);
  }
}

// net_collect_inputs is a batch's first kernel. It copies each camera's input into the batch. The address
// of the second view is relative to the input.
KERNEL net_collect_inputs(net::Walk w, const u8 *const *inputs) {
  u8 *addresses[2];
  net::locate(w, thread_x(), addresses);
  net::wait_for_earlier_kernels();
  if (thread_x() < w.count) {
    net::copy_element(w, addresses[0], inputs[blockIdx.z] + (u64)addresses[1]);
  }
}

// net_set_requests brings the requests from host memory, and stores them as two arrays.
KERNEL net_set_requests(const net::Request *requests, u64 *inputs, u64 *arguments) {
  net::wait_for_earlier_kernels();
  inputs[threadIdx.x] = requests[threadIdx.x].input;
  arguments[threadIdx.x] = requests[threadIdx.x].argument;
}

// map_elements computes a run of elements, which lie one step of each view apart.
template <bool has_rare_functions, int run> DEVICE void map_elements(const net::Walk &w, const net::Chain &chain) {
  u8 *addresses[net::max_views];
  net::locate(w, thread_x(), addresses);
  net::wait_for_earlier_kernels();
  if (thread_x() >= w.count) {
    return;
  }

  // The operands are separate variables, because an array with a varying index would lie in memory.
  float x[run], first[run], second[run], third[run];
#pragma unroll
  for (int n = 0; n < run; n++) {
    x[n] = net::load(w.views[1], addresses[1], n);
    first[n] = net::load(w.views[2], addresses[2], n);
    second[n] = net::load(w.views[3], addresses[3], n);
    third[n] = net::load(w.views[4], addresses[4], n);
  }

#pragma unroll 1
  for (int i = 0; i < chain.length; i++) {
    net::Step step = chain.steps[i];
#pragma unroll
    for (int n = 0; n < run; n++) {
      float y = net::operand_of(step, first[n], second[n], third[n]);
      x[n] = has_rare_functions ? net::compute_rare(step.function, x[n], y) : net::compute(step.function, x[n], y);
    }
  }

#pragma unroll
  for (int n = 0; n < run; n++) {
    net::store(w, w.views[0], addresses[0], n, x[n]);
  }
}

KERNEL net_map(net::Walk w, net::Chain chain) { map_elements<false, 1>(w, chain); }
KERNEL net_map_runs(net::Walk w, net::Chain chain) { map_elements<false, net::map_run>(w, chain); }

// net_gather counts a negative index from the end. One that is out of bounds takes the nearest element.
KERNEL net_gather(net::Walk w) {
  u8 *addresses[3];
  net::locate(w, thread_x(), addresses);
  net::wait_for_earlier_kernels();
  if (thread_x() >= w.count) {
    return;
  }

  int index = net::clamp_float(net::load(w.views[2], addresses[2]), -w.row_length, w.row_length - 1);
  if (index < 0) {
    index += w.row_length;
  }
  net::store(w, w.views[0], addresses[0], 0, net::load(w.views[1], addresses[1], index));
}

KERNEL net_map_rare(net::Walk w, net::Chain chain) { map_elements<true, 1>(w, chain); }
