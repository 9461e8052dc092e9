// These kernels measure a raw frame, and tune its alignment and white balance. meter.go explains
// the fields, and meter_cpu.go is the CPU version.
#include "raw.cuh"

enum {
  pixels_per_cell = 4,
  min_usable_light = max_light / 256,
  max_usable_light = max_light * 15 / 16,
  cells_per_usable_cell = 32,
  min_gain = unit_gain / 8,
  max_gain = unit_gain * 8,
  balance_frames = 8,
};

struct LightSums {
  u32 all;
  u32 usable_cells;
  u32 colours[3];
};

struct Statistics {
  u32 msb_words, lsb_words;
  LightSums light[2];
  int red_gain, blue_gain;
};

struct Summary {
  u32 msb_words, lsb_words;
  u32 light;
};

struct MeterParams {
  Raw raw;
  Statistics *statistics;
  Summary *summary;
  int columns, rows;
  int spare_bits;
  int auto_align, auto_balance;
};

// cell_start returns the first pixel of cell i, where count cells are spread evenly over a side.
DEVICE int cell_start(int i, int count, int size) {
  int pairs = (size + 1) / 2;
  return (2 * i + 1) * pairs / (2 * count) * 2;
}

// add_cell_light adds the light of each thread's cell for one alignment: 0 for LSB, or 1 for MSB.
DEVICE void add_cell_light(const MeterParams &p, const u32 (&words)[pixels_per_cell], int alignment) {
  const Raw &r = p.raw;
  u32 colours[3] = {};
  int peak = 0;
  for (int i = 0; i < pixels_per_cell; i++) {
    int light = light_of(r, level_of(r, words[i], alignment * p.spare_bits) - r.black);
    peak = max_of(peak, light);
    // An index that is known only at run time would move the array from registers to memory.
    for (int c = 0; c < 3; c++) {
      colours[c] += c == colour_of(r, i, i / 2) ? light : 0;
    }
  }

  bool usable = peak > min_usable_light && peak < max_usable_light;
  LightSums *sums = &p.statistics->light[alignment];
  warp_add(&sums->all, colours[0] + colours[1] + colours[2]);
  warp_add(&sums->usable_cells, usable);
  for (int c = 0; c < 3; c++) {
    warp_add(&sums->colours[c], usable ? colours[c] : 0);
  }
}

// meter_measure has a thread for each cell. Threads beyond the grid add zeros and do not return
// early, because warp_add needs the whole warp.
KERNEL meter_measure(MeterParams p) {
  const Raw &r = p.raw;
  bool in_grid = thread_x() < p.columns && thread_y() < p.rows;
  int x = cell_start(thread_x(), p.columns, r.width);
  int y = cell_start(thread_y(), p.rows, r.height);

  u32 words[pixels_per_cell];
  u32 msb_words = 0;
  u32 lsb_words = 0;
  for (int i = 0; i < pixels_per_cell; i++) {
    words[i] = in_grid ? any_raw_word(r, mirror(x + i % 2, r.width), mirror(y + i / 2, r.height)) : 0;
    msb_words += words[i] > (u32)r.mask;
    lsb_words += words[i] <= (u32)r.mask && (words[i] & ((1 << p.spare_bits) - 1)) != 0;
  }
  warp_add(&p.statistics->msb_words, msb_words);
  warp_add(&p.statistics->lsb_words, lsb_words);

  for (int alignment = 0; alignment < 2; alignment++) {
    add_cell_light(p, words, alignment);
  }
}

// next_gain moves a colour's gain towards the one that makes the scene grey on average.
DEVICE int next_gain(int gain, u32 green_sum, u32 colour_sum) {
  u64 ratio = (u64)green_sum * (unit_gain / 2) / max_of(colour_sum, 1u);
  int target = clamp(min_of(ratio, (u64)max_gain), min_gain, max_gain);
  return gain == 0 ? target : gain + (target - gain) / balance_frames;
}

// meter_adapt has one thread. It updates the tuning, and resets the statistics for the next frame.
KERNEL meter_adapt(MeterParams p) {
  Statistics stats = *p.statistics;
  Tuning *tuning = p.raw.tuning;
  if (p.auto_align && stats.msb_words != stats.lsb_words) {
    tuning->shift = stats.msb_words > stats.lsb_words ? p.spare_bits : 0;
  }

  LightSums light = p.statistics->light[tuning->shift != 0];
  if (p.auto_balance && cells_per_usable_cell * light.usable_cells >= (u32)(p.columns * p.rows)) {
    stats.red_gain = next_gain(stats.red_gain, light.colours[colour_green], light.colours[colour_red]);
    stats.blue_gain = next_gain(stats.blue_gain, light.colours[colour_green], light.colours[colour_blue]);
    int smallest = min_of<int>(min_of(stats.red_gain, stats.blue_gain), unit_gain);
    tuning->gains[colour_red] = stats.red_gain * unit_gain / smallest;
    tuning->gains[colour_green] = unit_gain * unit_gain / smallest;
    tuning->gains[colour_blue] = stats.blue_gain * unit_gain / smallest;
  }

  *p.summary = {stats.msb_words, stats.lsb_words, light.all};
  *p.statistics = {0, 0, {}, stats.red_gain, stats.blue_gain};
}
