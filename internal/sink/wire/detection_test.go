package wire

import (
	"testing"

	"github.com/zerocam/zerocam/vision"
)

func TestKeypointsAndPolygon(t *testing.T) {
	d := vision.Detection{
		Kind:      "hand",
		Keypoints: []vision.Keypoint{{X: 1.26, Y: 2, Score: 0.98765}, {X: 3, Y: 4}},
		Polygon:   [][2]float32{{0, 0}, {9.54, 0}, {0, 9}},
	}
	const want = `{"kind":"hand","box":[0,0,0,0],"keypoints":[[1.3,2,0.988],[3,4,0]],"polygon":[[0,0],[9.5,0],[0,9]]}`
	if got := string(appendDetection(nil, &d)); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestDistanceIsRoundedToMillimetres(t *testing.T) {
	const want = `{"kind":"hand","box":[0,0,0,0],"distance":1.235}`
	if got := string(appendDetection(nil, &vision.Detection{Kind: "hand", Distance: 1.23456})); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
