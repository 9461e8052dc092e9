#!/bin/sh
# Runs the GPU tests, compute-sanitizer, a profiler and the benchmark, from the
# bundle that gpu-bundle.sh makes. The tests need python3 with OpenCV, and
# NVIDIA's EGL driver; compute-sanitizer and ncu come with the CUDA toolkit. The
# step objects needs PyTorch, onnx and onnxruntime for python3, and the shared data.
# compare.py says what the step bench needs.
#
# Usage: check.sh [bench] [objects] [service] [doctor] [tests] [memcheck] [racecheck] [profiler] [soak]
#
# With no step named, all but soak run. Their output goes to the folder $LOGS, or ./logs.
#
#   PACKAGES       those to test or sanitize, such as "kernels pipeline" (default all in the bundle)
#   TESTS          a regular expression for the names of their top-level tests
#   JOBS           how many packages are tested at once
#   BENCH          steps of compare.py, such as "latency npp" (default all)
#   PACED_SECONDS  the length of its step paced (default 60)
#   SOAK_SECONDS   the length of the step soak (default 300), which needs nvidia-smi, the
#                  shared data, and the GPU to itself
set -u
logs=${LOGS:-$PWD/logs}
mkdir -p "$logs" && logs=$(cd "$logs" && pwd) && cd "$(dirname "$0")" || exit
export ZEROCAM_REQUIRE="${ZEROCAM_REQUIRE:-gpu,egl,opencv}" ZEROCAM_OPENCV_DATA="$PWD/data"
export ZEROCAM_TESTDATA="$PWD/shared"
# Python's package holds ONNX Runtime's library too.
: "${ZEROCAM_ONNXRUNTIME:=$(python3 -c 'import glob, onnxruntime as o; print(*glob.glob(o.__path__[0] + "/capi/libonnxruntime.so*"))' 2>/dev/null)}"
export ZEROCAM_ONNXRUNTIME

packages=${PACKAGES:-$(cat packages)}
for package in $packages; do
	[ -x "$package/test" ] || { echo "the bundle has no tests of $package" >&2 && exit 2; }
done

# in_each_package runs a command in the folder of each test binary, JOBS at a time.
in_each_package() {
	[ -n "$packages" ] || { echo "the bundle has no tests" && return 1; }
	# shellcheck disable=SC2016,SC2086 # for the inner shell; a list of words
	printf '%s\n' $packages | xargs -P "${JOBS:-1}" -I PACKAGE sh -c 'cd "$0" && output=$("$@" 2>&1); status=$?; printf "== %s\n%s\n" "$0" "$output"; exit $status' \
		PACKAGE "$@"
}

# sanitize TOOL [|TESTS] leaves out those tests, and the ones that provoke CUDA
# errors on purpose.
sanitize() {
	in_each_package compute-sanitizer --tool "$1" --error-exitcode 1 --target-processes application-only \
		--require-cuda-init no ./test -test.short -test.run "(${TESTS:-})/gpu" -test.skip "Fault|Refused|EGL${2:-}"
}

run_step() {
	case $1 in
	bench)
		# shellcheck disable=SC2086 # a list of words
		python3 compare.py --zerocam ./zerocam --output "$logs/bench.json" --paced-seconds "${PACED_SECONDS:-60}" ${BENCH:-}
		;;
	objects)
		./zerocam bench --backend cuda --frames 2000 --picture shared/photos/astronaut.png \
			--model shared/models/yolox_nano.onnx --layout yolox --engine cuda &&
			python3 peers/torch_graph.py shared/models/yolox_nano.onnx
		;;
	service) ./service-bench ;;
	soak)
		./service-bench -soak ./zerocam -model shared/models/yolox_nano.onnx -cameras 16 -width 1280 -fps 30 -for "${SOAK_SECONDS:-300}s"
		;;
	doctor) ./zerocam doctor ;;
	tests) in_each_package ./test -test.v -test.run "${TESTS:-}" -test.skip Walkers ;;
	memcheck) sanitize memcheck ;;
	# It is slow for each launch, and these repeat one kernel thousands of times, or fill its buffers.
	racecheck) sanitize racecheck '|Belongs|Apart|Change|Allocate|FramesAt4K' ;;
	profiler)
		ncu --clock-control none --metrics gpu__time_duration.sum --print-summary per-kernel \
			./zerocam run --backend cuda --realtime=false --frames 5 &&
			grep -q motion_report "$logs/profiler.log"
		;;
	*) echo "there is no such step" && false ;;
	esac
}

[ $# -gt 0 ] || set -- bench objects service doctor tests memcheck racecheck profiler
failed=0
for step in "$@"; do
	began=$(date +%s) verdict=ok
	run_step "$step" >"$logs/$step.log" 2>&1 || verdict=FAILED failed=1
	echo "$step: $verdict in $(($(date +%s) - began)) s"
done
exit $failed
