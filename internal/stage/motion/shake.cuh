// These functions find how far the camera has moved. shake_cpu.go is the CPU version, and explains
// the constants and the rules.
#pragma once
#include "motion.cuh"

enum {
  tile_width = 32,
  tile_height = 8,
  edges_per_tile = 2,
  edge_column_spacing = 6,
  // An edge needs a neighbour on either side within its tile.
  places_per_column = tile_height - 2,
  places_per_tile = tile_width - 2,
  full_score = 12,
  excess_divisor = 4,
  still_score = 9,
  min_agreeing_regions = 5,
  strong_edge_factor = 2,
  lost_score = 2 * full_score / 3,
  min_lost_regions = region_count / 2,
  wobble_distance = search_radius / 2,
  max_turn = 6,
  turn_count = 2 * max_turn + 1,
  shaky_frames = 30,
  recentre_frames = 100,
  aside_distance = 2,
};

// Edge is a place at which the luma rises or falls, either to the right or downwards.
struct alignas(16) Edge {
  Position at;
  int rise;
  int weight;  // turns a shortfall of the background's rise into points; 0 if the edge is not usable
};

// Tile is the shared memory of a block that matches edges.
struct Tile {
  u8 lumas[tile_height][tile_width];
  bool usable[tile_height][tile_width];  // watched, and not on something that moves
  int region;
  // For each direction, this has the strongest edge's strength and, in the lower bits, its place. It is
  // 0 if there is no edge.
  int strongest[edges_per_tile];
  // Only the edges that reach the threshold are filled in.
  Edge edges[edges_per_tile][places_per_tile];
};

enum { place_bits = 5, place_mask = (1 << place_bits) - 1 };

DEVICE Position step_of(bool downwards) { return {!downwards, downwards}; }

// place_in_tile returns the pixel of a tile that a place stands for.
DEVICE Position place_in_tile(bool downwards, int place) {
  if (downwards) {
    int x = edge_column_spacing / 2 + place / places_per_column * edge_column_spacing;
    return {x, 1 + place % places_per_column};
  }
  return {1 + place, tile_height / 2};
}

// offer_edge measures the edge at a place, and lets it compete with the others of its direction.
DEVICE void offer_edge(const Motion &m, Tile &tile, bool downwards, int place) {
  Position corner = {(int)blockIdx.x * tile_width, (int)blockIdx.y * tile_height};
  Position own = place_in_tile(downwards, place);
  Position before = own - step_of(downwards);
  Position after = own + step_of(downwards);
  if (!contains(m, corner + after)) {
    return;
  }

  int rise = tile.lumas[after.y][after.x] - tile.lumas[before.y][before.x];
  if (magnitude(rise) < m.threshold) {
    return;
  }
  int weight = tile.usable[own.y][own.x] ? full_score * 4 / 3 * fixed_one / rise : 0;
  tile.edges[downwards][place] = {corner + own, rise, weight};
  atomic_max(&tile.strongest[downwards], magnitude(rise) << place_bits | place);
}

// strongest_edge returns an edge that is not usable if the tile has none in that direction.
DEVICE Edge strongest_edge(const Tile &tile, bool downwards) {
  int strongest = tile.strongest[downwards];
  return strongest != 0 ? tile.edges[downwards][strongest & place_mask] : Edge{};
}

DEVICE bool is_usable(const Edge &e) { return e.weight != 0; }

DEVICE bool is_strong(const Motion &m, const Edge &e) {
  return is_usable(e) && magnitude(e.rise) >= strong_edge_factor * m.threshold;
}

// edge_score reads the background from the model, because m.expected is still being written. It always
// loads two pixels, because a branch around each load would make a thread wait for them one by one.
DEVICE int edge_score(const Motion &m, const Edge &e, Position step, Position offset) {
  Position before = e.at - offset - step;
  Position after = e.at - offset + step;
  bool counts = is_usable(e) && contains(m, before) && contains(m, after);
  u32 index_before = counts ? index_of(m, before) : 0;
  u32 index_after = counts ? index_of(m, after) : 0;
  int rise = whole_levels(m.pixels[index_after].background) - whole_levels(m.pixels[index_before].background);

  int shortfall = ((e.rise - rise) * e.weight) >> fixed_bits;
  int penalty = shortfall >= 0 ? shortfall : (u32)-shortfall / excess_divisor;
  return max_of(full_score - penalty, 0) * counts;
}

DEVICE int region_of_tile(const Motion &m, u32 column, u32 row) {
  u32 x = (column * tile_width + tile_width / 2) * regions_per_side / m.width;
  u32 y = (row * tile_height + tile_height / 2) * regions_per_side / m.height;
  return min_of<u32>(y, regions_per_side - 1) * regions_per_side + min_of<u32>(x, regions_per_side - 1);
}

// search_offset returns the offset that an index of RegionMatches::scores stands for.
DEVICE Position search_offset(Position centre, u32 index) {
  Position cell = {(int)(index % search_side), (int)(index / search_side)};
  return centre + cell - Position{search_radius, search_radius};
}

// find_edges fills in the rest of a tile that has its pixels. All threads of the block must call it.
DEVICE void find_edges(const Motion &m, Tile &tile) {
  if (thread_in_block() < edges_per_tile) {
    tile.strongest[thread_in_block()] = 0;
  }
  sync_block();

  // A row of threads looks for each edge, with a thread for each place. The next row has nothing to do.
  if (threadIdx.y < edges_per_tile && threadIdx.x < places_per_tile) {
    offer_edge(m, tile, threadIdx.y, threadIdx.x);
  }
  if (threadIdx.y == edges_per_tile && threadIdx.x == 0) {
    tile.region = region_of_tile(m, blockIdx.x, blockIdx.y);
  }
  sync_block();
}

// match_tile adds the scores of a tile's edges to its region. All threads of the block must call it.
DEVICE void match_tile(const Motion &m, Tile &tile, Position centre) {
  find_edges(m, tile);
  Edge across = strongest_edge(tile, false);
  Edge down = strongest_edge(tile, true);
  if (!is_usable(across) && !is_usable(down)) {
    return;
  }

  const int threads = tile_width * tile_height;
  const int rounds = (offset_count + threads - 1) / threads;
  int scores[rounds];
  for (int round = 0; round < rounds; round++) {
    Position offset = search_offset(centre, round * threads + thread_in_block());
    scores[round] = edge_score(m, across, step_of(false), offset) + edge_score(m, down, step_of(true), offset);
  }

  RegionMatches &region = m.matches[tile.region];
  for (int round = 0; round < rounds; round++) {
    int index = round * threads + thread_in_block();
    if (index < offset_count) {
      add_if_any(&region.scores[index], scores[round]);
    }
  }
  if (thread_in_block() == 0) {
    atomic_add(&region.edges, is_usable(across) + is_usable(down));
    add_if_any(&region.strong_edges, is_strong(m, across) + is_strong(m, down));
  }
}

DEVICE Position offset_at(const Motion &m, Shift by, Position at) {
  const int half = 1 << (turn_bits - 1);
  int angle = by.turn * m.turn_step;
  int x = by.offset.x + ((angle * (at.y - m.height / 2) + half) >> turn_bits);
  int y = by.offset.y - ((angle * (at.x - m.width / 2) + half) >> turn_bits);
  return {x, y};
}

// word_offset returns the offset for all pixels of the word that has a pixel.
DEVICE Position word_offset(const Motion &m, Shift by, Position at) {
  return offset_at(m, by, {(at.x & ~31) + 16, at.y});
}

DEVICE Position region_offset(const Motion &m, Shift by, int region) {
  int x = (2 * (region % regions_per_side) + 1) * m.width / (2 * regions_per_side);
  int y = (2 * (region / regions_per_side) + 1) * m.height / (2 * regions_per_side);
  return offset_at(m, by, {x, y});
}

DEVICE int region_score(const Motion &m, int region, Position centre, Position offset) {
  Position cell = offset - centre + Position{search_radius, search_radius};
  if ((u32)cell.x >= search_side || (u32)cell.y >= search_side) {
    return 0;
  }
  return m.matches[region].scores[cell.y * search_side + cell.x];
}

// Candidate is a shift. Of two with the same rank, the one with the higher number wins.
struct Candidate {
  int rank;    // its score, and in the lowest byte how small it is
  int number;  // the index of its turn times offset_count, plus the index of its offset
};

// The copy of a region's scores has an extra row and column of zeros, which stand for all offsets
// outside the search.
enum { padded_side = search_side + 1 };

// Search is the shared memory of a block that looks for the shift.
struct Search {
  u32 mismatch;  // by how much the edges' scores without a shift fall short of still_score; read it as an int
  u32 regions;   // how many agree with the best shift, and how many are lost, in a byte each
  Candidate best;
  // A turn moves all regions of a row equally far in x, and all regions of a column equally far in y.
  // The alignment lets a thread load all four values of a turn at once.
  alignas(16) int turned_x[turn_count][regions_per_side];
  alignas(16) int turned_y[turn_count][regions_per_side];
  int scores[region_count][padded_side][padded_side];
};

// cell_offset returns the offset that a cell of Search::scores stands for.
DEVICE Position cell_offset(Position centre, Position cell) {
  return centre + cell - Position{search_radius, search_radius};
}

// copy_scores copies one cell of each region to shared memory. It loads them all before it stores any,
// so that the loads overlap.
DEVICE void copy_scores(const Motion &m, Search &search, Position centre, Position cell) {
  int scores[region_count];
  for (int region = 0; region < region_count; region++) {
    scores[region] = region_score(m, region, centre, cell_offset(centre, cell));
  }
  for (int region = 0; region < region_count; region++) {
    search.scores[region][cell.y][cell.x] = scores[region];
  }
}

// turned_score adds up the regions' scores for a cell's offset and the turn with that index.
DEVICE int turned_score(const Search &search, Position cell, int turn) {
  int score = 0;
#pragma unroll
  for (int region = 0; region < region_count; region++) {
    // As an unsigned number, a negative place is also beyond search_side.
    u32 x = min_of<u32>(cell.x + search.turned_x[turn][region / regions_per_side], search_side);
    u32 y = min_of<u32>(cell.y + search.turned_y[turn][region % regions_per_side], search_side);
    score += search.scores[region][y][x];
  }
  return score;
}

// best_turn returns the best of the shifts that have a cell's offset.
DEVICE Candidate best_turn(const Search &search, Position centre, Position cell) {
  Position offset = cell_offset(centre, cell);
  int index = cell.y * search_side + cell.x;
  Candidate best = {};
  for (int turn = 0; turn < turn_count; turn++) {
    int size = magnitude(offset.x) + magnitude(offset.y) + magnitude(turn - max_turn);
    int rank = turned_score(search, cell, turn) << 8 | (255 - size);
    if (rank >= best.rank) {
      best = {rank, turn * offset_count + index};
    }
  }
  return best;
}

// best_shift has a thread for each cell of Search::scores. All threads of the block must call it.
DEVICE Shift best_shift(const Motion &m, Search &search, Position centre) {
  int thread = thread_in_block();
  Position cell = {thread % padded_side, thread / padded_side};
  if (cell.y < padded_side) {
    copy_scores(m, search, centre, cell);
  }
  if (thread < turn_count * regions_per_side) {
    int turn = thread / regions_per_side;
    int i = thread % regions_per_side;
    // The region on the diagonal is in both the row i and the column i.
    Position on_diagonal = region_offset(m, {{0, 0}, turn - max_turn}, i * regions_per_side + i);
    search.turned_x[turn][i] = on_diagonal.x;
    search.turned_y[turn][i] = on_diagonal.y;
  }
  sync_block();

  bool is_searched = cell.x < search_side && cell.y < search_side;
  Candidate own = is_searched ? best_turn(search, centre, cell) : Candidate{};
  atomic_max(&search.best.rank, own.rank);
  sync_block();
  if (own.rank == search.best.rank) {
    atomic_max(&search.best.number, own.number);
  }
  sync_block();

  int number = search.best.number;
  return {search_offset(centre, number % offset_count), number / offset_count - max_turn};
}

DEVICE int distance_of(Shift s) { return max_of(magnitude(s.offset.x), magnitude(s.offset.y)); }
DEVICE bool is_aside(Shift s) { return distance_of(s) > aside_distance; }

// Movement holds the two results of measureShift in the CPU version.
struct Movement {
  Shift shift;
  bool lost;
};

// measure_shift needs a block with a thread for each cell of a region, all of which must call it.
DEVICE Movement measure_shift(const Motion &m, Search &search) {
  int thread = thread_in_block();
  bool has_region = thread < region_count;
  Position centre = m.scene->search_centre;
  int in_place = has_region ? region_score(m, thread, centre, {0, 0}) : 0;
  int edges = has_region ? m.matches[thread].edges : 0;
  if (thread == 0) {
    search.mismatch = 0;
    search.regions = 0;
    search.best = {};
  }
  sync_block();

  if (threadIdx.y == 0) {
    warp_add(&search.mismatch, edges * still_score - in_place);
  }
  sync_block();
  if ((int)search.mismatch <= 0) {
    return {};
  }

  Shift best = best_shift(m, search, centre);
  if (threadIdx.y == 0) {
    int score = has_region ? region_score(m, thread, centre, region_offset(m, best, thread)) : 0;
    int strong_edges = has_region ? m.matches[thread].strong_edges : 0;
    bool agrees = score > in_place + full_score;
    bool is_lost = score < lost_score * strong_edges;
    warp_add(&search.regions, agrees | is_lost << 8);
  }
  sync_block();
  if ((search.regions & 255) < min_agreeing_regions) {
    return {};
  }
  int lost_regions = search.regions >> 8;
  return {best, lost_regions >= min_lost_regions && distance_of(best) > wobble_distance};
}

// begin_frame is for one thread.
DEVICE void begin_frame(const Motion &m, Scene &scene, Movement movement) {
  Shift found = movement.shift;
  Scene before = scene;
  u32 frame = before.frame == ~0u ? 1 : before.frame + 1;
  int steady_frames = found == before.shift ? min_of<int>(before.steady_frames + 1, recentre_frames) : 0;
  if (frame == 1 || (found == Shift{} && is_aside(before.shift))) {
    steady_frames = shaky_frames;
  }

  scene.frame = frame;
  scene.noise_rate = max_of<int>(m.learning_rate, fixed_one / frame);
  scene.shift = found;
  scene.lost = movement.lost;
  scene.restless = before.restless_frames > 0;
  scene.steady_frames = steady_frames;
  scene.recentre = is_aside(found) && steady_frames == recentre_frames && before.box_count == 0;
  scene.box_count = 0;
}

DEVICE bool is_shaky(const Scene &scene) { return scene.steady_frames < shaky_frames; }

// clear_matches is for all threads of a launch of any size.
DEVICE void clear_matches(const Motion &m) {
  const int count = region_count * sizeof(RegionMatches) / sizeof(int);
  int row_length = gridDim.x * blockDim.x;
  for (int i = thread_y() * row_length + thread_x(); i < count; i += row_length * gridDim.y * blockDim.y) {
    ((int *)m.matches)[i] = 0;
  }
}
