package main

import (
	"bytes"
	"image"
	"image/draw"
	"image/png"
	"io"
	"regexp"
	"strings"
	"testing"

	"github.com/zerocam/zerocam/internal/testenv"
	"github.com/zerocam/zerocam/internal/testenv/tagtest"
)

func TestAFullBufferIsCountedAndLoggedOnce(t *testing.T) {
	const across, zoom = 66, 2
	tag := tagtest.Family(t, "tag36h11").Picture(5)
	large := image.NewGray(image.Rectangle{Max: tag.Rect.Size().Mul(zoom)})
	side := large.Stride
	for i := range large.Pix {
		large.Pix[i] = tag.Pix[i/side/zoom*tag.Stride+i%side/zoom]
	}
	sheet := image.NewGray(image.Rect(0, 0, across*side, across*side))
	for i := range across * across {
		draw.Draw(sheet, large.Rect.Add(image.Pt(i%across, i/across).Mul(side)), large, image.Point{}, draw.Src)
	}
	var file bytes.Buffer
	testenv.Must(t, png.Encode(&file, sheet))
	folder := newUnit(t)
	folder.put("sheet.png", file.String())

	s := newSite(t, "{name: a, source: "+folder.path("sheet.png")+", loop: true, stages: [apriltag: {decimate: 1}]}")
	several := regexp.MustCompile(`zerocam_frames_overflowed_total\{camera="a"\} ([2-9]|\d\d)`)
	testenv.Await(t, "several frames have overflowed", func() bool {
		metrics, err := io.ReadAll(s.get("/metrics", firstToken, 200))
		testenv.Must(t, err)
		return several.Match(metrics)
	})
	if log := s.stop(); strings.Count(log, "apriltag has no room") != 1 {
		t.Errorf("the log must tell of it once:\n%s", log)
	}
}
