package wire

import (
	"math"

	"github.com/zerocam/zerocam/internal/stage/traits"
	"github.com/zerocam/zerocam/vision"
)

// appendDetection appends a detection as an object, with only the fields that it has.
func appendDetection(b []byte, d *vision.Detection) []byte {
	hasTag := d.Tag.Family != ""

	b = append(b, '{')
	b = appendStringField(b, `"kind":`, d.Kind)
	if d.Label != "" {
		b = appendStringField(b, `,"label":`, d.Label)
	}
	if traits.Of(d.Kind).HasClass {
		b = appendIntField(b, `,"class":`, d.Class)
	}
	if hasTag {
		b = appendTagIDFields(b, d.Tag.TagID)
	}
	if d.Score != 0 {
		b = appendFloatField(b, `,"score":`, d.Score)
	}
	b = appendFloatsField(b, `,"box":`, d.Box[:]...)
	if d.Distance != 0 {
		b = appendFloatField(b, `,"distance":`, roundToThousandths(d.Distance))
	}
	if hasTag {
		b = appendTagFields(b, &d.Tag)
	}
	if len(d.Keypoints) > 0 {
		b = appendArrayField(b, `,"keypoints":`, d.Keypoints, appendKeypoint)
	}
	if len(d.Polygon) > 0 {
		b = appendArrayField(b, `,"polygon":`, d.Polygon, appendVertex)
	}
	if len(d.Classes) > 0 {
		b = appendArrayField(b, `,"classes":`, d.Classes, appendClass)
	}
	if d.Track != 0 {
		b = appendUintField(b, `,"track":`, d.Track)
		b = appendFloatsField(b, `,"velocity":`, roundToTenths(d.Velocity[0]), roundToTenths(d.Velocity[1]))
	}
	return append(b, '}')
}

func appendKeypoint(b []byte, k *vision.Keypoint) []byte {
	return appendFloats(b, []float32{roundToTenths(k.X), roundToTenths(k.Y), roundToThousandths(k.Score)})
}

func roundToThousandths(value float32) float32 {
	return float32(math.Round(1000*float64(value)) / 1000)
}

func appendVertex(b []byte, vertex *[2]float32) []byte {
	return appendFloats(b, []float32{roundToTenths(vertex[0]), roundToTenths(vertex[1])})
}
