# The tests that scripts select or skip by name. Each value is a pattern for go test, in the form
# Word|Word. A rename could leave a word matching no test without anyone noticing, so
# scripts/check-test-names.sh checks every word, and CI runs it.
#
# shellcheck shell=sh disable=SC2034 # the scripts that source this file use the variables

# The tests of cmd/zerocam and kernels that run under the race detector, because they are concurrent.
race_command_tests='Reload|Signal|Socket|Fleet|Stalled|FIFO'
race_kernel_tests='RemapAtAwkwardSizes|LeavesNoTrail|ObjectsOptions|TooManyTags'

# The tests of kernels that run as arm64. They compare the kernels with their CPU versions.
arm64_kernel_tests='AwkwardSizes|InPlace|Primaries'

# The tests that a GPU machine skips. They do not use the GPU, and are slow or need the source tree.
gpu_skipped_tests='Walkers|GoldenRoutes'

# The tests of NVDEC whose clips are packed, for a GPU machine that has no ffmpeg.
nvdec_tests='NVDEC|RandomDamageDoesNotOutlastItsSeries'

# The tests that compute-sanitizer skips, because they cause CUDA errors on purpose or use EGL.
sanitizer_skipped_tests='Fault|Refused|EGL'

# racecheck is slow for each launch. It also skips the tests that repeat one kernel thousands of
# times or that fill its buffers.
racecheck_skipped_tests='Belongs|Apart|Change|Allocate|FramesAt4K|LargePairs|RandomDamage'
