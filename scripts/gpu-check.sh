#!/bin/sh
# Runs the GPU tests, compute-sanitizer, a profiler and the benchmarks. It is check.sh in the bundle
# that gpu-bundle.sh makes.
#
# Usage: check.sh [bench] [paced] [kernel] [objects] [heads] [stages] [crops] [blur] [mjpeg] [nvdec] [network] [service] [clips]
#                 [python] [rigs] [stereo] [stitch] [doctor] [tests] [memcheck] [racecheck] [profiler] [soak]
#
# With no step named, all but soak run. Each step's output goes to a file in the folder $LOGS, or
# ./logs. The steps need:
#
#   bench                 what compare.py says
#   paced                 the shared data
#   kernel                what kernel/compare.py says
#   objects               what models/compare.py says, and the shared data
#   heads                 what models/heads.py says, and the shared data
#   stages, crops         what models/stages.py says, and the shared data
#   rigs                  NVRTC
#   stereo                python3 with OpenCV, and the shared data
#   stitch                PyTorch and OpenCV
#   mjpeg                 what mjpeg/compare.py says, and the shared data
#   network               PyTorch, and the shared data
#   nvdec                 the tests of internal/camera/network and internal/camera/nvdec
#   blur                  what blur/latency.py says, and the shared data
#   python                PyTorch, CuPy and JAX
#   tests                 python3 with OpenCV, and NVIDIA's EGL driver
#   memcheck, racecheck   those, and the CUDA toolkit's compute-sanitizer
#   profiler              the CUDA toolkit's ncu
#   soak                  nvidia-smi, the shared data, and a GPU that nothing else uses
#
# The environment may set:
#
#   PACKAGES       those to test or sanitize, such as "kernels pipeline" (default all in the bundle)
#   TESTS          a regular expression for the names of their top-level tests
#   JOBS           how many packages are tested at once
#   BENCH          steps of compare.py, such as "latency npp" (default all)
#   CASES          a regular expression for the names of the cases of paced.py (default all)
#   HEADS          flags of models/heads.py, such as "--alone"
#   BLUR           flags of blur/latency.py, such as "--cases ^blur$" where there is no ffmpeg
#   MJPEG          steps and flags of mjpeg/compare.py, such as "decoder --runs 30" (default all)
#   STITCH         flags of stitch/latency.py, such as "--sizes 1080p"
#   PACED_SECONDS  the length of compare.py's step paced (default 60)
#   NETWORK_SECONDS  the length of each of the two runs of the step network (default 10)
#   SOAK_SECONDS   the length of the step soak (default 300)
#
# shellcheck disable=SC2317 # the steps are called by name
set -u

logs=$(realpath -m "${LOGS:-logs}")
mkdir -p "$logs" || exit
cd "$(dirname "$0")" || exit
# shellcheck source=scripts/test-names.sh
. ./test-names.sh

# find_onnxruntime prints the path of the C library in Python's package of ONNX Runtime.
find_onnxruntime() {
	python3 2>/dev/null <<-'END'
		import glob, onnxruntime
		print(*glob.glob(onnxruntime.__path__[0] + "/capi/libonnxruntime.so*"))
	END
}

export ZEROCAM_REQUIRE="${ZEROCAM_REQUIRE:-gpu,egl,opencv,nvrtc}"
export ZEROCAM_OPENCV_DATA="$PWD/data"
export ZEROCAM_TESTDATA="$PWD/shared"
export PYTHONPATH="$PWD${PYTHONPATH:+:$PYTHONPATH}"
export LD_LIBRARY_PATH="${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$PWD/lib"
export ZEROCAM_ONNXRUNTIME="${ZEROCAM_ONNXRUNTIME:-$(find_onnxruntime)}"

# in_each_package COMMAND... runs a command in the folder of each test binary, JOBS at a time.
in_each_package() {
	if [ -z "$packages" ]; then
		echo "the bundle has no tests"
		return 1
	fi

	# Each output is printed in one piece, so that those of parallel jobs do not mix.
	# shellcheck disable=SC2016 # the inner shell expands these
	job='
		cd "$0" || exit
		output=$("$@" 2>&1)
		status=$?
		printf "== %s\n%s\n" "$0" "$output"
		exit $status
	'
	# shellcheck disable=SC2086 # a list of words
	printf '%s\n' $packages | xargs -P "${JOBS:-1}" -I PACKAGE sh -c "$job" PACKAGE "$@"
}

# sanitize TOOL SKIPPED_TESTS runs the subtests named gpu under compute-sanitizer.
sanitize() {
	in_each_package compute-sanitizer --tool "$1" --error-exitcode 1 \
		--target-processes application-only --require-cuda-init no \
		./test -test.short -test.run "(${TESTS:-})/gpu" -test.skip "$2"
}

step_bench() {
	# shellcheck disable=SC2086 # a list of words
	python3 compare.py --zerocam ./zerocam --output "$logs/bench.json" --paced-seconds "${PACED_SECONDS:-60}" ${BENCH:-}
}

step_paced() {
	kernel=$(printf '{"kernel": {"file": "%s/examples/edges/edges.cu"}}' "$PWD")
	python3 paced.py --zerocam ./zerocam --cases "${CASES:-}" --stage "kernel=$kernel"
}

step_kernel() {
	python3 kernel/compare.py --zerocam ./zerocam --root .
}

step_objects() {
	mkdir -p networks
	python3 models/compare.py --zerocam ./zerocam --output "$logs/models.json" --keep networks || return
	./layers --batches 1,16 networks/v8?-640.onnx >"$logs/layers.txt"
}

step_heads() {
	# shellcheck disable=SC2086 # a list of words
	python3 models/heads.py --zerocam ./zerocam ${HEADS:-}
}

step_stages() {
	python3 models/stages.py --zerocam ./zerocam
}

step_crops() {
	python3 models/crops.py --zerocam ./zerocam
}

step_rigs() {
	python3 rigs/overhead.py --zerocam ./zerocam
}

step_stitch() {
	# shellcheck disable=SC2086 # a list of words
	python3 stitch/latency.py --zerocam ./zerocam ${STITCH:-}
}

step_stereo() {
	python3 stereo/latency.py --zerocam ./zerocam
}

step_mjpeg() {
	# shellcheck disable=SC2086 # a list of words
	python3 mjpeg/compare.py --zerocam ./zerocam --decoder ./mjpeg-bench ${MJPEG:-}
}

step_nvdec() {
	for package in internal/camera/network internal/camera/nvdec; do
		ZEROCAM_CLIPS=$PWD/clips ZEROCAM_REQUIRE=gpu,nvdec "$package/test" \
			-test.v -test.run "^Test($nvdec_tests)\$/gpu" || return
	done
}

step_network() {
	mkdir -p networks
	[ -f networks/v8n-640.onnx ] || PYTHONPATH=models python3 - <<-'END' || return
		from pathlib import Path
		from export import export_network
		export_network("v8n-640", Path("shared/photos/astronaut.png"), Path("networks"))
	END
	set -- -clip data/street.h264 -model networks/v8n-640.onnx -for "${NETWORK_SECONDS:-10}s"
	./network-bench "$@" && ./network-bench "$@" -cameras 128 -wait block -cores 0-3
}

step_blur() {
	# shellcheck disable=SC2086 # a list of words
	python3 blur/latency.py --zerocam ./zerocam --shared shared --samples data ${BLUR:-}
}

step_service() {
	./service-bench
}

step_clips() {
	./service-bench -clips -cameras 16 -fps 30 -for 15s
}

step_python() {
	python3 python/check.py --zerocam ./zerocam
}

step_soak() {
	./service-bench -soak ./zerocam -model shared/models/yolox_nano.onnx \
		-cameras 16 -width 1280 -fps 30 -for "${SOAK_SECONDS:-300}s"
}

step_doctor() {
	./zerocam doctor
}

step_tests() {
	in_each_package ./test -test.v -test.run "${TESTS:-}" -test.skip "$gpu_skipped_tests"
}

step_memcheck() {
	sanitize memcheck "$sanitizer_skipped_tests"
}

step_racecheck() {
	sanitize racecheck "$sanitizer_skipped_tests|$racecheck_skipped_tests"
}

step_profiler() {
	ncu --clock-control none --metrics gpu__time_duration.sum --print-summary per-kernel \
		./zerocam run --backend cuda --realtime=false --frames 5 || return
	grep -q motion_report "$logs/profiler.log"
}

packages=${PACKAGES:-$(cat packages)}
for package in $packages; do
	if [ ! -x "$package/test" ]; then
		echo "the bundle has no tests of $package" >&2
		exit 2
	fi
done

[ $# -gt 0 ] || set -- bench paced kernel objects heads stages crops blur mjpeg nvdec network service clips python rigs stereo stitch doctor tests memcheck racecheck profiler
for step in "$@"; do
	if ! command -v "step_$step" >/dev/null; then
		echo "there is no step $step" >&2
		exit 2
	fi
done

status=0
for step in "$@"; do
	began=$(date +%s)
	result=ok
	if ! "step_$step" >"$logs/$step.log" 2>&1; then
		result=FAILED
		status=1
	fi
	echo "$step: $result in $(($(date +%s) - began)) s"
done
exit $status
