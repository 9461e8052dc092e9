#!/bin/sh
# Packs zerocam, its GPU tests and their data into build/zerocam-gpu.tar.xz, for an NVIDIA machine
# that has no Go. On that machine, unpack it and run zerocam-gpu/check.sh.
#
# Usage: scripts/gpu-bundle.sh
#
# The environment may set:
#
#   GOARCH    arm64 for a Jetson
#   PACKAGES  the packages whose tests are packed, such as "kernels pipeline", or "" for none;
#             by default, every package that has GPU tests
set -eu
cd "$(dirname "$0")/.."
export CGO_ENABLED=0
# shellcheck source=scripts/test-names.sh
. scripts/test-names.sh

packages_with_gpu_tests() {
	git grep --untracked -lE 'gpu\.(Real|Both\w*|Each)\(' -- '*_test.go' | xargs dirname | sort -u
}

add_programs() {
	go build -trimpath -ldflags '-s -w' -o "$bundle/zerocam" ./cmd/zerocam
	go build -trimpath -ldflags '-s -w' -o "$bundle/service-bench" ./bench/service
	go build -trimpath -ldflags '-s -w' -o "$bundle/layers" ./bench/layers
	go build -trimpath -ldflags '-s -w' -o "$bundle/mjpeg-bench" ./bench/mjpeg
	go build -trimpath -ldflags '-s -w' -o "$bundle/network-bench" ./bench/network
	cp scripts/gpu-check.sh "$bundle/check.sh"
	cp scripts/test-names.sh "$bundle"
	cp -R bench/*.py bench/blur bench/mjpeg bench/models bench/peers bench/python bench/kernel bench/rigs bench/stereo bench/stitch "$bundle"
	cp -R --parents kernels/include examples/edges examples/npp-blur "$bundle"
	cp -R python/zerocam "$bundle/python"
}

add_tests() {
	packages=${PACKAGES-$(packages_with_gpu_tests)}
	echo "$packages" >"$bundle/packages"
	for package in $packages; do
		mkdir -p "$bundle/$package"
		go test -c -trimpath -ldflags '-s -w' -o "$bundle/$package/test" "./$package"
		if [ -d "$package/testdata" ]; then
			cp -R "$package/testdata" "$bundle/$package"
		fi
	done
}

add_data() {
	samples=${ZEROCAM_OPENCV_DATA:-/usr/share/doc/opencv-doc/examples/data}
	mkdir "$bundle/data"
	cp "$samples/vtest.avi" "$samples/left_intrinsics.yml" "$samples"/left[01][0-9].jpg "$bundle/data"

	shared=${ZEROCAM_TESTDATA:-../shared/data}
	if [ -d "$shared" ]; then
		mkdir "$bundle/shared"
		cp -R --no-preserve=mode "$shared/models" "$shared/photos" "$shared/stereo" "$shared/tags" "$bundle/shared"
	fi
}

# add_clips adds the video that the step network needs, because a GPU machine may have no ffmpeg.
add_clips() {
	command -v ffmpeg >/dev/null || return 0
	bench/network/clip.sh "$bundle/data/vtest.avi" >"$bundle/data/street.h264"
	mkdir "$bundle/clips"
	ZEROCAM_CLIPS=$bundle/clips GOARCH=$(go env GOHOSTARCH) \
		go test -count 1 -run "^Test($nvdec_tests)\$" ./internal/camera/network ./internal/camera/nvdec
}

# add_libapriltag adds this machine's libapriltag, if it has one that suits the bundle's architecture.
add_libapriltag() {
	[ "$(go env GOARCH)" = "$(go env GOHOSTARCH)" ] || return 0
	library=$(gcc -print-file-name=libapriltag.so.3 2>/dev/null || true)
	if [ -f "$library" ] && [ -d /usr/include/apriltag ]; then
		cp -RL /usr/include/apriltag "$library" "$bundle/peers"
		cp internal/stage/tagfamily/NOTICE "$bundle/peers/apriltag"
	fi
}

# add_libturbojpeg does the same for libjpeg-turbo, which is the reference for the CUDA decoder.
add_libturbojpeg() {
	[ "$(go env GOARCH)" = "$(go env GOHOSTARCH)" ] || return 0
	library=$(gcc -print-file-name=libturbojpeg.so.0 2>/dev/null || true)
	if [ -f "$library" ]; then
		mkdir -p "$bundle/lib"
		cp -L "$library" "$bundle/lib"
	fi
}

scripts/check-test-names.sh

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
bundle=$work/zerocam-gpu
mkdir -p "$bundle" build

add_programs
add_tests
add_data
add_clips
add_libapriltag
add_libturbojpeg

# The binaries share most of their code, and a large dictionary lets xz store it once.
tar -C "$work" -c zerocam-gpu | xz --lzma2=preset=1,dict=64MiB >build/zerocam-gpu.tar.xz
ls -lh build/zerocam-gpu.tar.xz
