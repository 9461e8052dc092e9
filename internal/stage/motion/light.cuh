// These functions measure the light, and handle a sudden change of it. light_cpu.go is the CPU
// version, and explains the constants and the rules.
#pragma once
#include "shake.cuh"

enum {
  light_tolerance = 2,
  probes_per_row = 32,
  probe_width = 4,
  min_probes = 8,
  min_unclipped = 12,
  max_unclipped = 245,
  min_agreement = 3 * fixed_one / 4,
  min_gain = 2 * fixed_one / 5,
  max_gain = 5 * fixed_one / 2,
  pixels_per_sudden_foreground = 32,
  recovery_frames = 10,
  max_kept_frames = 2,
  noise_learning_frames = 10,
  pixels_per_restless = 12,
  restless_frames = 50,
  noise_factor = 4,
  // survey_rows is the height of a block of motion_survey.
  survey_rows = 16,
};
static_assert(probes_per_row * survey_rows >= padded_side * padded_side, "measure_shift needs a thread for each cell");

struct Probe {
  int luma, expected;
  bool usable;
};

DEVICE Probe read_probe(const Motion &m, Shift shift, int number, int y) {
  int centre = (2 * number + 1) * m.width / (2 * probes_per_row);
  Position at = {centre / probe_width * probe_width, y};
  Position seen_at = at + word_offset(m, shift, at);
  if (y >= m.height || !contains(m, seen_at) || max_of(at.x, seen_at.x) + probe_width > m.width) {
    return {};
  }

  Probe p = {};
  for (int i = 0; i < probe_width; i++) {
    p.luma += m.lumas[index_of(m, seen_at) + i];
    p.expected += m.expected[index_of(m, at) + i];
  }
  bool is_free = bit_at(m, m.watched, seen_at) > bit_at(m, m.moving.cleaned, at);  // watched, and not moving
  p.usable = is_free && p.expected >= min_unclipped * probe_width && p.expected <= max_unclipped * probe_width;
  return p;
}

// RowProbes is the shared memory of a warp that measures a row's light.
struct RowProbes {
  u32 counts;  // of the usable probes, the brighter ones and the darker ones, in a byte each
  int gains[probes_per_row], additions[probes_per_row];
  int sorted_gains[probes_per_row], sorted_additions[probes_per_row];
};

// sort_own copies this thread's value to its place in the sorted order.
DEVICE void sort_own(const int *values, int *sorted) {
  int own = values[threadIdx.x];
  int place = 0;
  for (u32 i = 0; i < probes_per_row; i++) {
    place += values[i] < own || (values[i] == own && i < threadIdx.x);
  }
  sorted[place] = own;
}

DEVICE RowLight unchanged_light() { return {fixed_one, fixed_one, fixed_one, fixed_one, 0, 0}; }

DEVICE RowLight light_of(const RowProbes &row, int count) {
  int low = count / 4;
  int high = count - 1 - low;
  if (row.sorted_gains[low] < min_gain || row.sorted_gains[high] > max_gain) {
    return unchanged_light();
  }

  RowLight light;
  light.gain = row.sorted_gains[count / 2];
  light.inverse_gain = fixed_one * fixed_one / light.gain;
  light.low_gain = row.sorted_gains[low];
  light.high_gain = row.sorted_gains[high];
  light.low_addition = row.sorted_additions[low];
  light.high_addition = row.sorted_additions[high];
  return light;
}

// measure_light stores a row's light, with a thread for each probe. row.counts must be 0. All threads
// of the block must call it.
DEVICE void measure_light(const Motion &m, RowProbes &row, Probe p) {
  const int sorts_last = 0x7FFFFFFF;
  bool brighter = p.luma > p.expected + light_tolerance * probe_width;
  bool darker = p.luma < p.expected - light_tolerance * probe_width;
  warp_add(&row.counts, p.usable ? 1 | brighter << 8 | darker << 16 : 0);
  row.gains[threadIdx.x] = p.usable ? (u32)p.luma * fixed_one / p.expected : sorts_last;
  row.additions[threadIdx.x] = p.usable ? (p.luma - p.expected) * (one_level / probe_width) : sorts_last;
  sync_block();

  int count = row.counts & 255;
  int agreeing = max_of((row.counts >> 8) & 255, row.counts >> 16);
  bool changed = count >= min_probes && agreeing * fixed_one > count * max_of<int>(m.light_change, min_agreement);
  if (changed) {
    sort_own(row.gains, row.sorted_gains);
    sort_own(row.additions, row.sorted_additions);
  }
  sync_block();

  if (threadIdx.x == 0 && thread_y() < m.height) {
    m.lights[thread_y()] = changed ? light_of(row, count) : unchanged_light();
  }
}

// motion_survey finds the shift, and then each row's light. Each block finds the same shift for
// itself, which is faster than another kernel.
KERNEL LAUNCH_BOUNDS(probes_per_row * survey_rows) motion_survey(Motion m) {
  SHARED Search search;
  SHARED RowProbes rows[survey_rows];
  if (threadIdx.x == 0) {
    rows[threadIdx.y].counts = 0;
  }

  // Most often the camera has not moved. Then these loads overlap with those of measure_shift.
  Probe probe = read_probe(m, {}, threadIdx.x, thread_y());
  Movement movement = measure_shift(m, search);
  if (!(movement.shift == Shift{})) {
    probe = read_probe(m, movement.shift, threadIdx.x, thread_y());
  }

  if (thread_x() == 0 && thread_y() == 0) {
    begin_frame(m, *m.scene, movement);
  }
  measure_light(m, rows[threadIdx.y], probe);
}

DEVICE int light_distance(const RowLight &l, int luma, int low, int high) {
  if (l.gain == fixed_one) {
    return distance_outside(luma, low, high);
  }
  if (l.gain < fixed_one && high >= max_unclipped * one_level) {
    high = 2 * white;
  }
  int lowest_product = min_of<int>((low * l.low_gain) >> fixed_bits, white);
  int multiplied = distance_outside(luma, lowest_product, (high * l.high_gain) >> fixed_bits);
  int added = distance_outside(luma, min_of<int>(low + l.low_addition, white), max_of(high + l.high_addition, 0));
  return min_of(multiplied, added);
}

DEVICE u8 remove_light(const RowLight &l, int luma) {
  return min_of(whole_levels((luma * l.inverse_gain) >> fixed_bits), 255);
}

DEVICE u32 light_change_limit(const Motion &m, const Scene &scene) {
  return ((u64)scene.counts.all * m.light_change) >> fixed_bits;
}

DEVICE bool is_sudden(const Motion &m, const Scene &scene) {
  const PixelCounts &counts = scene.counts;
  u32 limit = light_change_limit(m, scene);
  bool widespread = counts.relit > limit || (scene.lost && m.light_change < fixed_one);
  if (widespread && counts.foreground * pixels_per_sudden_foreground > counts.all) {
    return true;
  }

  if (scene.recovery_frames > 0) {
    limit /= 2;
  }
  return counts.unexplained > limit && counts.foreground >= (u32)m.min_area;
}

DEVICE bool must_restart(const Motion &m, const Scene &scene) {
  return is_sudden(m, scene) || scene.frame == 1 || scene.recentre;
}

DEVICE int light_noise_step(const Motion &m) { return m.threshold * one_level / noise_factor; }

DEVICE void raise_noise(Pixel &p, int max_step) {
  int distance = magnitude(p.luma * one_level - p.background);
  p.noise = clamp(distance / 2, p.noise, p.noise + max_step);
}

DEVICE void learn_at_once(Pixel &p) {
  p.background = p.luma * one_level;
  p.still_frames = 0;
}

// restart_word makes the frame the background of a word's pixels, except for those in kept.
DEVICE void restart_word(const Motion &m, int word, int y, u32 kept) {
  int count = min_of(m.width - 32 * word, 32);
  for (int i = 0; i < count; i++) {
    if ((kept >> i) & 1) {
      continue;
    }
    int index = index_of(m, {32 * word + i, y});
    Pixel p = m.pixels[index];
    raise_noise(p, light_noise_step(m));
    p.luma = m.lumas[index];
    learn_at_once(p);
    m.pixels[index] = p;
  }
}

DEVICE bool is_calm(const Scene &scene) { return !scene.restless; }

// count_light_change is for one thread. The others of its launch must not read the fields that it sets.
DEVICE void count_light_change(const Motion &m, Scene &scene) {
  bool sudden = is_sudden(m, scene);
  scene.sudden_frames = sudden ? min_of<int>(scene.sudden_frames + 1, max_kept_frames) : 0;
  scene.recovery_frames = sudden ? recovery_frames : max_of(scene.recovery_frames - 1, 0);

  bool relit = scene.frame > noise_learning_frames && scene.counts.relit > light_change_limit(m, scene) / 2;
  scene.relit_frames = relit ? recovery_frames : max_of(scene.relit_frames - 1, 0);

  u32 restless_limit = scene.counts.all / pixels_per_restless;
  if (!is_calm(scene)) {
    restless_limit /= 2;
  }
  bool restless = scene.frame > noise_learning_frames && scene.counts.relit > restless_limit;
  scene.restless_frames = restless ? restless_frames : max_of(scene.restless_frames - 1, 0);
  scene.counts = {};
}
