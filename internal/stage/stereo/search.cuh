// The kernels that go through all disparities exist for each number of them, and for two kinds of GPU.
#pragma once
#include "paths.cuh"
#include "winners.cuh"

#define SEARCH_KERNELS_FOR(gpu, disparities)                                                        \
  KERNEL stereo_paths_##gpu##_##disparities(stereo::Matcher m) {                                    \
    stereo::follow_paths<disparities / stereo::warp_size>(m);                                       \
  }                                                                                                 \
  KERNEL LAUNCH_BOUNDS(stereo::warp_size) stereo_winners_##gpu##_##disparities(stereo::Matcher m) { \
    stereo::choose_winners<disparities / stereo::warp_size>(m);                                     \
  }

#define SEARCH_KERNELS(gpu)    \
  SEARCH_KERNELS_FOR(gpu, 64)  \
  SEARCH_KERNELS_FOR(gpu, 128) \
  SEARCH_KERNELS_FOR(gpu, 256)
