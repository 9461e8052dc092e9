// This kernel finds the pixels that differ from the background, with a thread for each pixel.
// background_cpu.go is the CPU version, and explains the constants and the rules.
#pragma once
#include "history.cuh"
#include "texture.cuh"

enum {
  change_noise_factor = 6,
  outlier_rate_factor = 6,
  settle_alone_factor = 4,
};

// PixelState is wordState of the CPU version, for one pixel.
struct PixelState {
  Position at;
  Position seen_at;  // in the frame
  RowLight light;
  bool watched, was_marked, was_moving, near_moving;

  bool relit, unexplained, foreground, changed, unsettled, suspect, standing, uncovered;
  Texture texture;
};

DEVICE int move_towards(int value, int target, int rate) {
  return value + (((target - value) * rate + fixed_one / 2) >> fixed_bits);
}

DEVICE int learn_noise(const Motion &m, const Scene &scene, int noise, int distance, int previous_distance) {
  int rate = scene.noise_rate;
  int max_outward_outlier = is_calm(scene) ? m.threshold * one_level / 2 : white;
  if (distance > 2 * noise && distance <= max_of(previous_distance, max_outward_outlier)) {
    rate = clamp(outlier_rate_factor * m.learning_rate, rate, fixed_one);
  }
  return move_towards(noise, distance, rate);
}

DEVICE int light_limit(int noise) { return light_tolerance * one_level + 2 * noise; }

DEVICE int foreground_limit(const Motion &m, int noise) {
  int threshold = m.threshold * one_level;
  return clamp(noise_factor * noise, threshold, threshold + 2 * noise);
}

DEVICE int follow_light(const Motion &m, int background, const RowLight &light) {
  int lit = (background * light.gain) >> fixed_bits;
  return min_of<int>(move_towards(background, lit, m.learning_rate), white);
}

// distance_from_neighbours returns how far a luma is from the backgrounds of a pixel and its neighbours.
DEVICE int distance_from_neighbours(const Motion &m, const RowLight &light, Position at, int luma, int background) {
  Neighbours around = neighbours_of(m, m.expected, at, 1);
  return light_distance(light, luma, background + around.lowest * one_level, background + around.highest * one_level);
}

DEVICE bool is_fixed_to_camera(const Motion &m, const PixelState &s) {
  if (s.seen_at == s.at) {
    return false;
  }
  auto fits_unshifted = [&](int index) {
    int luma = m.lumas[index] * one_level;
    int expected = m.expected[index] * one_level;
    int distance = min_of(magnitude(luma - expected), light_distance(s.light, luma, expected, expected));
    return distance <= m.threshold * one_level;
  };

  int own = index_of(m, s.at);
  int seen = index_of(m, s.seen_at);
  bool across_edge = magnitude(m.expected[own] - m.expected[seen]) > m.threshold;
  return fits_unshifted(seen) || (across_edge && fits_unshifted(own));
}

DEVICE bool has_changed(const Motion &m, const Scene &scene, const PixelState &s, int difference, int noise) {
  Neighbours around = is_shaky(scene) ? neighbours_of(m, m.lumas, s.seen_at, 1) : Neighbours{};
  int change = distance_outside(difference, around.lowest, around.highest);
  return change > max_of(m.threshold, (change_noise_factor * noise) >> level_bits);
}

DEVICE void classify_foreground(const Motion &m, const Scene &scene, PixelState &s, Pixel &p, History &h, int noise) {
  if (p.still_frames >= min_of(settle_alone_factor * m.settle_frames, 0xFFFF)) {
    s.standing = settle(m, scene.frame, p, h, s.standing);
    return;
  }

  bool returned = has_returned(m, scene.frame, p, h) && !s.standing;
  s.foreground = true;
  s.unsettled = p.still_frames < m.settle_frames && !returned;
  s.suspect = is_suspect(h, scene);
  s.texture = compare_texture(m, s.at, s.seen_at, noise, is_calm(scene));
}

DEVICE void classify_pixel(const Motion &m, const Scene &scene, PixelState &s, Pixel &p, History &h, int luma) {
  int background = p.background;
  int noise = p.noise;
  int previous = p.luma;
  p.luma = remove_light(s.light, luma);
  if (s.standing) {
    h.former = follow_light(m, h.former, s.light);
  }

  int limit = foreground_limit(m, noise);
  int tolerance = min_of(light_limit(noise), limit);
  int direct_distance = light_distance(s.light, luma, background, background);
  int distance = direct_distance;
  if (distance > tolerance && is_shaky(scene) && !s.was_moving) {
    distance = distance_from_neighbours(m, s.light, s.at, luma, background);
  }
  s.relit = magnitude(luma - background) > tolerance;
  s.unexplained = distance > tolerance;

  bool differs = distance > limit;
  if (differs && !s.was_moving && is_fixed_to_camera(m, s)) {
    return;
  }
  if (differs && s.standing && shows_what_was_covered(m, p, h)) {
    s.uncovered = true;
    return;
  }

  bool clipped = s.light.gain > fixed_one && luma > max_unclipped * one_level;
  bool hidden = differs || clipped || s.was_moving;
  p.background = hidden ? follow_light(m, background, s.light) : move_towards(background, luma, m.learning_rate);
  if (!s.near_moving && s.was_marked) {
    p.noise = move_towards(noise, limit, m.learning_rate);
  } else if (!s.near_moving && !differs) {
    int previous_distance = magnitude(previous * one_level - background);
    p.noise = learn_noise(m, scene, noise, min_of(direct_distance, limit), previous_distance);
  }

  if (!differs) {
    p.still_frames = 0;
    return;
  }
  s.changed = !s.was_marked || has_changed(m, scene, s, previous - p.luma, noise);
  p.still_frames = s.changed ? 0 : p.still_frames + 1;

  bool is_reached = s.near_moving && magnitude(p.luma - previous) > m.threshold / 2;
  if (!s.was_marked && !s.was_moving && !is_reached) {
    count_appearance(h, scene.frame);
  }
  classify_foreground(m, scene, s, p, h, noise);
}

// RowCounts holds the four fields of PixelCounts for each row of a tile, in the same order and with a byte each.
typedef u32 RowCounts[tile_height];

// add_counts adds a pixel to the scene's counts. It adds within its block first, because atomic
// operations on one word run one after another. rows must be 0. All threads of the block must call it.
DEVICE void add_counts(const Motion &m, RowCounts &rows, const PixelState &s) {
  bool counted = s.watched && !s.near_moving;
  warp_add(&rows[threadIdx.y], counted ? 1 | s.relit << 8 | s.unexplained << 16 | s.foreground << 24 : 0);
  sync_block();

  int field = thread_in_block();
  if (field < 4) {
    int sum = 0;
    for (u32 row : rows) {
      sum += (row >> (8 * field)) & 255;
    }
    add_if_any((int *)&m.scene->counts + field, sum);
  }
}

// store_pixel takes one store. An assignment would be compiled to three.
DEVICE void store_pixel(const Motion &m, int index, Pixel p) {
  u64 bits = p.background | (u64)p.noise << 16 | (u64)p.still_frames << 32 | (u64)p.luma << 48;
  __builtin_memcpy(&m.pixels[index], &bits, sizeof(bits));
}

// learn_quiet_pixel is a shortcut for classify_pixel in unchanged light, far from any foreground. It
// handles a pixel that is close to its background, and reports whether it has done so.
DEVICE bool learn_quiet_pixel(const Motion &m, PixelState &s) {
  Scene scene = *m.scene;
  int index = index_of(m, s.at);
  int word = word_index_of(m, s.at);
  Pixel p = m.pixels[index];

  // With a branch for each test, a thread would wait for the loads one by one.
  u32 unusual = ((m.moving.marked[word] | m.near_moving[word] | m.standing.marked[word]) >> (s.at.x & 31)) & 1;
  unusual |= scene.frame == 1;
  unusual |= m.lights[s.at.y].gain != fixed_one;

  // Most often the camera has not moved. Then these two loads need not wait for the shift.
  int luma = m.lumas[index] * one_level;
  bool watched = bit_at(m, m.watched, s.at);
  if (!(scene.shift == Shift{})) {
    Position seen_at = s.at + word_offset(m, scene.shift, s.at);
    if (!contains(m, seen_at)) {
      return false;
    }
    luma = m.lumas[index_of(m, seen_at)] * one_level;
    watched = bit_at(m, m.watched, seen_at);
  }

  int limit = foreground_limit(m, p.noise);
  int tolerance = min_of(light_limit(p.noise), limit);
  int direct_distance = magnitude(luma - p.background);
  int distance = direct_distance;
  if (distance > tolerance && is_shaky(scene)) {
    distance = distance_from_neighbours(m, unchanged_light(), s.at, luma, p.background);
  }
  unusual |= distance > limit;
  if (unusual) {
    return false;
  }

  s.watched = watched;
  s.relit = direct_distance > tolerance;
  s.unexplained = distance > tolerance;
  int previous_distance = magnitude(p.luma * one_level - p.background);
  p.background = move_towards(p.background, luma, m.learning_rate);
  p.noise = learn_noise(m, scene, p.noise, min_of(direct_distance, limit), previous_distance);
  p.still_frames = 0;
  p.luma = luma / one_level;
  store_pixel(m, index, p);
  return true;
}

DEVICE void learn_any_pixel(const Motion &m, PixelState &s) {
  const Scene &scene = *m.scene;
  int index = index_of(m, s.at);
  History &h = m.histories[index];  // not a copy, because few pixels need it
  s.was_marked = bit_at(m, m.moving.marked, s.at);
  s.was_moving = bit_at(m, m.moving.cleaned, s.at);
  s.near_moving = bit_at(m, m.near_moving, s.at);
  s.standing = bit_at(m, m.standing.marked, s.at) && scene.frame - h.replaced_in < max_standing_frames;
  s.seen_at = s.at + word_offset(m, scene.shift, s.at);
  if (scene.frame == 1 || !contains(m, s.seen_at)) {
    return;
  }

  s.watched = bit_at(m, m.watched, s.seen_at);
  s.light = m.lights[s.at.y];
  Pixel p = m.pixels[index];
  classify_pixel(m, scene, s, p, h, m.lumas[index_of(m, s.seen_at)] * one_level);
  m.pixels[index] = p;
}

// motion_classify updates each pixel's model, and fills the bit planes that describe the frame. A warp
// covers one word of those planes. With more than four resident blocks, Hopper would spill registers.
KERNEL MIN_RESIDENT_BLOCKS(4, tile_width * tile_height) motion_classify(Motion m) {
  SHARED RowCounts row_counts;
  if (threadIdx.x == 0) {
    row_counts[threadIdx.y] = 0;
  }
  sync_block();

  PixelState s = {};
  s.at = {thread_x(), thread_y()};
  if (contains(m, s.at) && !learn_quiet_pixel(m, s)) {
    learn_any_pixel(m, s);
  }

  if (s.at.y < m.height) {
    int word = word_index_of(m, s.at);
    warp_store_bits(&m.moving.marked[word], s.foreground && s.watched);
    warp_store_bits(&m.moving.changed[word], s.changed);
    warp_store_bits(&m.standing.marked[word], s.standing);
    warp_store_bits(&m.standing.changed[word], s.uncovered);
    warp_store_bits(&m.unsettled[word], s.unsettled);
    warp_store_bits(&m.suspect[word], s.suspect);
    warp_store_bits(&m.novel[word], s.texture == Texture::novel);
    warp_store_bits(&m.familiar[word], s.texture == Texture::familiar);
  }
  add_counts(m, row_counts, s);
}
