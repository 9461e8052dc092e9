package source

import (
	"errors"
	"io"

	"github.com/abema/go-mp4"

	"github.com/zerocam/zerocam/internal/format/imagefile"
)

var errUnknownRotation = errors.New("only ffmpeg knows how the video is to be turned")

// readOrientation returns how the video of an MP4 or QuickTime file is to be turned. ffmpeg logs only an angle,
// which does not tell a mirror image from a turned one.
func readOrientation(content io.ReadSeeker) (imagefile.Orientation, error) {
	boxes, err := mp4.ExtractBoxesWithPayload(content, nil, []mp4.BoxPath{
		{mp4.BoxTypeMoov(), mp4.BoxTypeMvhd()},
		{mp4.BoxTypeMoov(), mp4.BoxTypeTrak(), mp4.BoxTypeTkhd()},
	})
	if err != nil {
		return imagefile.Orientation{}, errUnknownRotation
	}

	var upright, found imagefile.Orientation
	for _, box := range boxes {
		isKnown := true
		switch header := box.Payload.(type) {
		case *mp4.Mvhd:
			movie, isSimple := orientationOf(header.Matrix)
			isKnown = isSimple && movie == upright
		case *mp4.Tkhd:
			if header.Width == 0 {
				// The track has no pictures.
				continue
			}
			// All tracks must agree, because it is ffmpeg that picks one.
			track, isSimple := orientationOf(header.Matrix)
			isKnown = isSimple && track != upright && (found == upright || found == track)
			found = track
		}
		if !isKnown {
			return upright, errUnknownRotation
		}
	}

	if found == upright {
		return upright, errUnknownRotation
	}
	return found, nil
}

// orientationOf takes a matrix of ISO/IEC 14496-12, which moves the point (x, y) to (ax + cy, bx + dy). It returns
// false unless the matrix keeps the sides parallel to the axes.
func orientationOf(matrix [9]int32) (imagefile.Orientation, bool) {
	a := matrix[0]
	b := matrix[1]
	c := matrix[3]
	d := matrix[4]

	switch {
	case b == 0 && c == 0 && a != 0 && d != 0:
		return imagefile.Orientation{FlipX: a < 0, FlipY: d < 0}, true
	case a == 0 && d == 0 && b != 0 && c != 0:
		return imagefile.Orientation{Transpose: true, FlipX: c < 0, FlipY: b < 0}, true
	default:
		return imagefile.Orientation{}, false
	}
}
