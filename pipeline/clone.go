package pipeline

import "slices"

// Clone returns a copy of a result, with its image, that a sink may keep after Write.
func (r *Result) Clone() *Result {
	clone := *r
	clone.Latency.Stages = slices.Clone(r.Latency.Stages)
	clone.Group = slices.Clone(r.Group)
	clone.Detections = slices.Clone(r.Detections)
	clone.FieldPose.Tags = slices.Clone(r.FieldPose.Tags)
	clone.FieldPose.Rejected = slices.Clone(r.FieldPose.Rejected)
	clone.Classes = slices.Clone(r.Classes)
	clone.Segments = slices.Clone(r.Segments)
	clone.Values = slices.Clone(r.Values)
	clone.Skipped = slices.Clone(r.Skipped)
	clone.Overflowed = slices.Clone(r.Overflowed)
	clone.Held = slices.Clone(r.Held)
	clone.Events = slices.Clone(r.Events)
	clone.Zones = slices.Clone(r.Zones)
	clone.Lines = slices.Clone(r.Lines)
	clone.weak = weakDetections{}

	var shapes shapeMemory
	shapes.adoptAll(clone.Detections)
	shapes.adoptAll(clone.Held)

	clone.Image.Pix = slices.Clone(r.Image.Pix)
	clone.Image.lender = nil
	clone.Frame.Buffers = nil
	for _, buffer := range r.Frame.Buffers {
		clone.Frame.Buffers = append(clone.Frame.Buffers, slices.Clone(buffer))
	}
	clone.Tensors = slices.Clone(r.Tensors)
	for i := range clone.Tensors {
		clone.Tensors[i].Data = slices.Clone(r.Tensors[i].Data)
	}
	return &clone
}
