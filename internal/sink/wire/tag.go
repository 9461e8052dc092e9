package wire

import (
	"strconv"

	"github.com/zerocam/zerocam/vision"
)

func appendTagID(b []byte, id vision.TagID) []byte {
	b = appendString(append(b, `,"family":`...), id.Family)
	return strconv.AppendInt(append(b, `,"id":`...), int64(id.ID), 10)
}

// appendTag appends the fields that follow a tag's box.
func appendTag(b []byte, t *vision.Tag) []byte {
	b = appendList(append(b, `,"corners":`...), t.Corners[:], func(b []byte, p *[2]float32) []byte { return appendFloats(b, p[:]...) })
	b = strconv.AppendInt(append(b, `,"hamming":`...), int64(t.Hamming), 10)
	b = appendFloat(append(b, `,"margin":`...), tenths(t.Margin))
	if !t.HasPose {
		return b
	}
	b = appendFloats(append(b, `,"pose":{"translation":`...), t.Pose.Translation[:]...)
	b = appendFloats(append(b, `,"rotation":`...), t.Pose.Rotation[:]...)
	b = appendFloat(append(b, `,"reprojection_error":`...), t.Pose.ReprojectionError)
	b = appendFloat(append(b, `,"ambiguity":`...), t.Pose.Ambiguity)
	return append(b, '}')
}
