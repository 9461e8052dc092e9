// These are the matcher's kernels, in the order of their launches. stereo.go gives an overview.
#include "census.cuh"
#include "maps.cuh"
#include "medians.cuh"
#include "search.cuh"

KERNEL stereo_census(stereo::Matcher m) { stereo::write_census(m); }

SEARCH_KERNELS(any)

KERNEL stereo_medians(stereo::Matcher m) { stereo::write_medians(m); }
KERNEL stereo_maps(stereo::Matcher m) { stereo::write_maps(m); }
