// Package kernels holds the stages that work on pixels. Each is CUDA kernels,
// embedded as PTX, with a CPU twin that gives the same results. [Custom] adds
// your own.
package kernels

import "github.com/zerocam/zerocam/internal/program"

// Stage is one step of the work on a frame. It holds no state, so several
// cameras can share one. Its method Name returns its key among the latencies.
type Stage = program.Stage
