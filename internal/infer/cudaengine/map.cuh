// Kernels with a thread for each element. The first view is the output.
#pragma once
#include "function.cuh"
#include "walk.cuh"

namespace net {

enum { max_steps = 8 };

struct Step {
  int function, operand;
  float value;
};

struct Chain {
  Step steps[max_steps];
  int length;
};

}  // namespace net

KERNEL net_copy(net::Walk w) {
  if (thread_x() >= w.count) return;
  float *at[2];
  net::locate(w, thread_x(), at);
  *at[0] = read_only(at[1]);
}

KERNEL net_map(net::Walk w, net::Chain chain) {
  if (thread_x() >= w.count) return;
  float *at[net::max_views];
  net::locate(w, thread_x(), at);
  float x = read_only(at[1]), a = read_only(at[2]), b = read_only(at[3]), c = read_only(at[4]);
#pragma unroll 1
  for (int i = 0; i < chain.length; i++) {
    int operand = chain.steps[i].operand;
    float value = chain.steps[i].value;
    x = net::compute(chain.steps[i].function, x, operand == 1 ? a : operand == 2 ? b : operand == 3 ? c : value);
  }
  *at[0] = x;
}

// An index that is out of bounds takes the nearest element.
KERNEL net_gather(net::Walk w) {
  if (thread_x() >= w.count) return;
  float *at[3];
  net::locate(w, thread_x(), at);
  int index = net::within(read_only(at[2]), -w.length, w.length - 1);
  *at[0] = read_only(at[1] + (index < 0 ? index + w.length : index) * w.views[1].step);
}
