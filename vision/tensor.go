package vision

// Tensor is an array that a stage has computed from a frame, such as a depth map.
type Tensor struct {
	// Name is that of the model's output, "class_map" for the stage segment, or "depth" for stereo.
	Name string
	// Stage is the name of the stage that has computed it.
	Stage string
	Shape []int
	// Box is x, y, width and height of the part of the remapped image that the tensor stands for. It
	// reaches beyond the image if the model's input was padded.
	Box [4]float32
	// Data holds the elements in row-major order. It is set only for a sink that asks for tensors.
	Data []float32
}
