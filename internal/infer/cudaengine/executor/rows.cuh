// These kernels reduce rows. The threads in a column of a block share one row. The first view is the
// output.
#pragma once
#include "internal/infer/cudaengine/common/function.cuh"
#include "walk.cuh"

namespace net {

enum { row_threads = 256 };
enum class Reduction { sum, largest };

template <Reduction reduction> DEVICE float combine(float a, float b) {
  return reduction == Reduction::largest ? max_of(a, b) : a + b;
}

// reduce combines term(i) for all of a row's elements, and gives the result to each of its threads.
template <Reduction reduction, class Term> DEVICE float reduce(const Walk &w, Term term) {
  const float neutral = reduction == Reduction::largest ? -__builtin_inff() : 0;
  float result = neutral;

  // The terms are taken in runs, whose loads are in flight together.
  constexpr int run = 8;
#pragma unroll 1
  for (int first = threadIdx.y; first < w.row_length; first += run * blockDim.y) {
#pragma unroll
    for (int n = 0; n < run; n++) {
      int i = first + n * blockDim.y;
      float value = term(min_of(i, w.row_length - 1));
      result = combine<reduction>(result, i < w.row_length ? value : neutral);
    }
  }
  if (blockDim.y == 1) {
    return result;
  }

  // The number of a row's threads is a power of two.
  SHARED float parts[row_threads];
  u32 own = threadIdx.y * blockDim.x + threadIdx.x;
  parts[own] = result;
  sync_block();
  for (u32 half = blockDim.y / 2; half > 0; half /= 2) {
    if (threadIdx.y < half) {
      parts[own] = combine<reduction>(parts[own], parts[own + half * blockDim.x]);
    }
    sync_block();
  }
  result = parts[threadIdx.x];
  sync_block();
  return result;
}

// begin_row finds this thread's row in each view, and returns whether it exists. A thread beyond the
// last row gets that one, because it must still reach the barriers.
template <int n> DEVICE bool begin_row(const Walk &w, u8 *(&rows)[n]) {
  locate(w, min_of(thread_x(), w.count - 1), rows);
  wait_for_earlier_kernels();
  return thread_x() < w.count;
}

template <Reduction reduction> DEVICE void reduce_row(const Walk &w, float divisor) {
  u8 *rows[2];
  bool exists = begin_row(w, rows);
  float result = reduce<reduction>(w, [&](int i) { return load(w.views[1], rows[1], i); });
  if (exists && threadIdx.y == 0) {
    store(w, w.views[0], rows[0], 0, result / divisor);
  }
}

// SoftmaxDot takes a row's logits and weights four at a time. Whenever it meets a new largest logit, it
// scales down what it has summed so far.
struct SoftmaxDot {
  float largest = -__FLT_MAX__;
  float total = 0;
  float weighted = 0;

  DEVICE void add(Float4 logits, Float4 weights) {
    float new_largest = max_of(max_of(max_of(logits[0], logits[1]), max_of(logits[2], logits[3])), largest);
    float correction = fast_exp(largest - new_largest);
    largest = new_largest;
    total *= correction;
    weighted *= correction;

    for (int i = 0; i < 4; i++) {
      float share = fast_exp(logits[i] - largest);
      total += share;
      weighted += share * weights[i];
    }
  }
};

}  // namespace net

KERNEL net_sum(net::Walk w, float divisor) { net::reduce_row<net::Reduction::sum>(w, divisor); }
KERNEL net_largest(net::Walk w, float divisor) { net::reduce_row<net::Reduction::largest>(w, divisor); }

KERNEL net_dot(net::Walk w) {
  u8 *rows[3];
  bool exists = net::begin_row(w, rows);
  auto product = [&](int i) { return net::load(w.views[1], rows[1], i) * net::load(w.views[2], rows[2], i); };
  float sum = net::reduce<net::Reduction::sum>(w, product);
  if (exists && threadIdx.y == 0) {
    net::store(w, w.views[0], rows[0], 0, sum);
  }
}

KERNEL net_softmax(net::Walk w) {
  u8 *rows[2];
  bool exists = net::begin_row(w, rows);
  auto logit = [&](int i) { return net::load(w.views[1], rows[1], i); };
  float largest = net::reduce<net::Reduction::largest>(w, logit);

  auto share = [&](int i) { return fast_exp(logit(i) - largest); };
  float scale = 1 / net::reduce<net::Reduction::sum>(w, share);
  if (!exists) {
    return;
  }

  for (int i = threadIdx.y; i < w.row_length; i += blockDim.y) {
    net::store(w, w.views[0], rows[0], i, share(i) * scale);
  }
}

// net_softmax_dot has one thread for each row, as its rows are short. has_quads is set if the rows of
// both inputs are whole, aligned quads of float32.
KERNEL net_softmax_dot(net::Walk w, int has_quads) {
  u8 *rows[3];
  if (!net::begin_row(w, rows)) {
    return;
  }

  net::SoftmaxDot state;
  if (has_quads) {
#pragma unroll 4
    for (int quad = 0; quad < w.row_length / 4; quad++) {
      state.add(((const Float4 *)rows[1])[quad], ((const Float4 *)rows[2])[quad]);
    }
  } else {
    const float absent = -__builtin_inff();
    for (int i = 0; i < w.row_length; i++) {
      Float4 logit = {net::load(w.views[1], rows[1], i), absent, absent, absent};
      state.add(logit, Float4{net::load(w.views[2], rows[2], i), 0, 0, 0});
    }
  }
  net::store(w, w.views[0], rows[0], 0, state.weighted / state.total);
}
