package vision

// Intrinsics relates an image's pixels to directions: a point X in the camera's
// own axes is seen at the pixel CameraMatrix·Rotation·X, divided by its third
// part. Both matrices are row by row.
type Intrinsics struct {
	CameraMatrix, Rotation [9]float64
}
