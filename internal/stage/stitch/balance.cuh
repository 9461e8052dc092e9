// The step that gives each camera its gains. balance.go explains the fields, and balance_cpu.go is the CPU
// version, which also explains the rules.
#pragma once
#include "stitch.cuh"

enum {
  samples_per_overlap = 512,
  min_samples = 32,
  darkest = 8,
  ratio_bins = 512,
  steady_bits = 8,
  steady_frames = 16,
  influence_bits = 12,
  gain_step_shift = influence_bits + steady_bits - 2,
  max_gain_step = 1024,
  // The median is found in two scans, of the groups and then of one group's bins.
  group_bins = 16,
  groups = ratio_bins / group_bins,
};

struct Overlap {
  int cameras[2];
  Point points[samples_per_overlap][2];
};

struct SteadyRatio {
  int value;
  int frames;
};

struct Balance {
  const Overlap *overlaps;
  SteadyRatio *ratios;
  const int *influences;
  const int *logarithms;
  const int *powers;
  int overlap_count;
};

DEVICE bool is_measurable(int value) { return value >= darkest && value <= highlight; }

// skip_below returns the first of the counts at which their sum exceeds rank, and takes the earlier ones from rank.
DEVICE int skip_below(const int *counts, int &rank) {
  int i = 0;
  while (rank >= counts[i]) {
    rank -= counts[i];
    i++;
  }
  return i;
}

DEVICE void update_ratio(SteadyRatio &ratio, const int *histogram, const int *group_counts) {
  int total = 0;
  for (int group = 0; group < groups; group++) {
    total += group_counts[group];
  }
  if (total < min_samples) {
    return;
  }

  int rank = total / 2;
  int first_bin = skip_below(group_counts, rank) * group_bins;
  int median = first_bin + skip_below(histogram + first_bin, rank) - ratio_bins / 2;

  int frames = min_of<int>(ratio.frames + 1, steady_frames);
  ratio.value += (median * (1 << steady_bits) - ratio.value) / frames;
  ratio.frames = frames;
}

// measure_overlap runs in one block for each overlap, with one thread for each sample.
template <Triple sample(const Frame &, Point)> DEVICE void measure_overlap(const Stitch &s, const Balance &b) {
  SHARED int histograms[channels][ratio_bins];
  SHARED int group_counts[channels][groups];
  int thread = threadIdx.x;
  const Overlap &overlap = b.overlaps[blockIdx.x];

  static_assert(int(samples_per_overlap) == int(ratio_bins), "each thread clears one bin");
  for (int c = 0; c < channels; c++) {
    histograms[c][thread] = 0;
  }
  const Frame &first_frame = s.sources[overlap.cameras[0]].frame;
  const Frame &second_frame = s.sources[overlap.cameras[1]].frame;
  u32 first_colour = packed_colour(first_frame, sample(first_frame, overlap.points[thread][0]));
  u32 second_colour = packed_colour(second_frame, sample(second_frame, overlap.points[thread][1]));
  sync_block();

  for (int c = 0; c < channels; c++) {
    int first = channel_of(first_colour, c);
    int second = channel_of(second_colour, c);
    int ratio = b.logarithms[first] - b.logarithms[second];
    if (is_measurable(first) && is_measurable(second)) {
      atomic_add(&histograms[c][clamp(ratio + ratio_bins / 2, 0, ratio_bins - 1)], 1);
    }
  }
  sync_block();

  if (thread < channels * groups) {
    int c = thread / groups;
    int group = thread % groups;
    int count = 0;
    for (int i = 0; i < group_bins; i++) {
      count += histograms[c][group * group_bins + i];
    }
    group_counts[c][group] = count;
  }
  sync_block();

  if (thread < channels) {
    update_ratio(b.ratios[blockIdx.x * channels + thread], histograms[thread], group_counts[thread]);
  }
}

// solve_gain runs in one thread for each camera and channel.
DEVICE void solve_gain(const Balance &b, int *gains) {
  int camera = threadIdx.x / channels;
  int c = threadIdx.x % channels;

  long long sum = 1 << (gain_step_shift - 1);
  for (int i = 0; i < b.overlap_count; i++) {
    sum += (long long)b.influences[camera * b.overlap_count + i] * b.ratios[i * channels + c].value;
  }
  gains[threadIdx.x] = b.powers[clamp(sum >> gain_step_shift, -max_gain_step, max_gain_step) + max_gain_step];
}
