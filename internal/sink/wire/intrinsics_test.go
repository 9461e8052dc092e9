package wire

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/zerocam/zerocam/pipeline"
	"github.com/zerocam/zerocam/vision"
)

func TestIntrinsicsInRecords(t *testing.T) {
	camera := [9]float64{500.125, 1e-7, 320, 0, -510, 240, 0, 0, 1}
	const head = `{}},"intrinsics":{"camera_matrix":[500.125,1e-07,320,0,-510,240,0,0,1]`
	for want, intrinsics := range map[string]*vision.Intrinsics{
		`{}},"detections"`: nil,
		head + `},`:        {CameraMatrix: camera, Rotation: [9]float64{1, 0, 0, 0, 1, 0, 0, 0, 1}},
		head + `,"rotation":[0,-1,0,1,0,0,0,0,1]},`: {CameraMatrix: camera, Rotation: [9]float64{0, -1, 0, 1, 0, 0, 0, 0, 1}},
	} {
		r := &pipeline.Result{Intrinsics: intrinsics}
		line := AppendRecord(nil, r)
		if !json.Valid(line) || !bytes.Contains(line, []byte(want)) {
			t.Errorf("got %s, want %s in it", line, want)
		}
		if n := testing.AllocsPerRun(10, func() { AppendRecord(line[:0], r) }); n > 0 {
			t.Errorf("a record takes %g allocations", n)
		}
	}
}
