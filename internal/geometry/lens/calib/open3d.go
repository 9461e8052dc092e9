package calib

import (
	"strings"

	"github.com/zerocam/zerocam/internal/geometry/lens/optics"
)

// isOpen3D reports whether the camera is a PinholeCameraIntrinsic of Open3D. That has a width, a
// height, and an intrinsic_matrix that is one list, column after column. It has no distortion.
//
// MATLAB's matrix has the same order, but counts pixels from 1. Its key has no underscore.
func (c camera) isOpen3D() bool {
	isFlatList := len(c.intrinsics.node.Content) == matrixSize
	if !strings.EqualFold(c.intrinsics.key, "intrinsic_matrix") || !isFlatList || !c.has("width") {
		return false
	}

	// Scripts use the same keys for a matrix that is written row after row.
	k, err := c.intrinsics.numbers()
	return err == nil && len(k.value) == matrixSize && k.value[optics.CX] == 0 && k.value[optics.CY] == 0
}
