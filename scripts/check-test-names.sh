#!/bin/sh
# Fails if a word of scripts/test-names.sh is in the name of no test.
#
# Usage: scripts/check-test-names.sh
set -eu
cd "$(dirname "$0")/.."
# shellcheck source=scripts/test-names.sh
. scripts/test-names.sh

status=0

# check PATTERN FOLDER looks for each word of a pattern among the tests in and below a folder.
check() {
	for word in $(echo "$1" | tr '|' ' '); do
		if ! git grep --untracked --quiet -E "^func Test\w*$word" -- "$2/*_test.go"; then
			echo "scripts/test-names.sh: no test in $2 has $word in its name" >&2
			status=1
		fi
	done
}

check "$race_command_tests" cmd/zerocam
check "$race_kernel_tests" kernels
check "$arm64_kernel_tests" kernels
check "$nvdec_tests" internal/camera
check "$gpu_skipped_tests" .
check "$sanitizer_skipped_tests" .
check "$racecheck_skipped_tests" .
exit $status
