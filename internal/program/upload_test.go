package program_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/zerocam/zerocam/dmabuf"
	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/program"
	"github.com/zerocam/zerocam/internal/testenv"
	"github.com/zerocam/zerocam/internal/testenv/gpu"
	"github.com/zerocam/zerocam/internal/testenv/rig"
	"github.com/zerocam/zerocam/kernels"
)

func noise(layout pixfmt.Layout, seed byte) [][]byte {
	source, frame := rand.NewChaCha8([32]byte{seed}), pixfmt.NewBuffers(layout)
	for _, buffer := range frame {
		_, _ = source.Read(buffer) // it cannot fail
	}
	return frame
}

func formatNamed(t *testing.T, name string) pixfmt.Format {
	format, err := pixfmt.Parse(name)
	testenv.Must(t, err)
	return format
}

// geometries read all rows, few rows, some in the middle, and all in another order.
func geometries(width, height int) []kernels.RemapOptions {
	w, h := float64(width), float64(height)
	return []kernels.RemapOptions{
		{}, {Width: width / 7}, {Width: 2*width + 1, Nearest: true},
		{Lens: &kernels.Lens{FX: w / 2, FY: w / 2, CX: w / 2, CY: h / 2, Distortion: []float64{-0.3, 0.05, 0, 0, 0}}},
		{Lens: &kernels.Lens{Width: int(w), Height: int(h), FX: w / 3, FY: w / 3, CX: w / 2, CY: h / 3, Distortion: []float64{0.8, 0, 0, 0, 0}}},
		{Rotate: 180}, {Rotate: 90},
	}
}

// Each frame differs from the last, so a row that is not there in time shows.
func TestPartsAndBandsOfAFrameGiveTheWholeResult(t *testing.T) {
	gpu.Both(t, func(t *testing.T) {
		t.Cleanup(program.SetBandBytes(4 << 10))
		for _, format := range []pixfmt.Format{pixfmt.YUYV, pixfmt.NV12, pixfmt.NV12M, pixfmt.RGB24, formatNamed(t, "SRGGB10")} {
			layout, err := pixfmt.NewLayout(format, 322, 150)
			testenv.Must(t, err)
			for i, geometry := range geometries(layout.Width, layout.Height) {
				t.Run(fmt.Sprint(format, i), func(t *testing.T) {
					remap, err := kernels.Remap(geometry)
					testenv.Must(t, err)
					twin, r := rig.New(t, dmabuf.CPU, layout, remap), rig.New(t, dmabuf.Mapped, layout, remap)
					frames := [][][]byte{noise(layout, 0), noise(layout, 1), noise(layout, 2)}
					if !bytes.Equal(r.Picture(frames[0]...), twin.Picture(frames[0]...)) {
						t.Error("the image that came back with the frame differs")
					}
					if r.Detect(frames[1]...); !bytes.Equal(r.Read(r.Program().Output()), twin.Picture(frames[1]...)) {
						t.Error("the image that stayed on the GPU differs")
					}
					if r.Detect(frames[2]...); !bytes.Equal(r.Read(r.Program().Input()), slices.Concat(frames[2]...)) {
						t.Error("the camera's own frame is not whole")
					}
				})
			}
		}
	})
}

func TestMotionSendsOnlyItsRowsOfLuma(t *testing.T) {
	gpu.Both(t, func(t *testing.T) {
		layout, err := pixfmt.NewLayout(pixfmt.NV12, 384, 60)
		testenv.Must(t, err)
		motion, err := kernels.Motion(kernels.MotionOptions{Width: 64})
		testenv.Must(t, err)
		r, frame := rig.New(t, dmabuf.Mapped, layout, motion), noise(layout, 1)
		r.Detect(frame...)
		there := program.Uploaded(t, r.Program())
		for y := range 90 {
			// A sixth of the size blends the middle two rows of each six.
			if sent := bytes.Equal(there[y*384:][:384], frame[0][y*384:][:384]); sent != (y < 60 && y%6/2 == 1) {
				t.Errorf("row %d: sent is %v", y, sent)
			}
		}
	})
}

// padded has an odd size, rows that begin at odd addresses, and a header.
func padded(t *testing.T, format pixfmt.Format) pixfmt.Layout {
	tight, err := pixfmt.NewLayout(format, 323, 151)
	testenv.Must(t, err)
	var strides []int
	for i := range pixfmt.BufferSizes(tight) {
		strides = append(strides, tight.Planes[i].Stride+146+i)
	}
	layout, err := pixfmt.NewLayout(format, tight.Width, tight.Height, strides...)
	testenv.Must(t, err)
	for i, plane := range layout.Planes {
		if plane.Stride != 0 {
			layout.Planes[i].Offset += 131
		}
	}
	return layout
}

func TestPartsOfPaddedFramesGiveTheWholeResult(t *testing.T) {
	gpu.Both(t, func(t *testing.T) {
		t.Cleanup(program.SetBandBytes(4 << 10))
		for _, format := range pixfmt.All() {
			layout := padded(t, format)
			for _, geometry := range []kernels.RemapOptions{{Width: 46}, {Width: 323, Height: 149}, {Rotate: 180}} {
				remap, err := kernels.Remap(geometry)
				testenv.Must(t, err)
				twin, r := rig.New(t, dmabuf.CPU, layout, remap), rig.New(t, dmabuf.Mapped, layout, remap)
				first, second := noise(layout, 0), noise(layout, 1)
				if !bytes.Equal(r.Picture(first...), twin.Picture(first...)) {
					t.Errorf("%v, %+v: the image that came back with the frame differs", format, geometry)
				}
				if r.Detect(second...); !bytes.Equal(r.Read(r.Program().Output()), twin.Picture(second...)) {
					t.Errorf("%v, %+v: the image that stayed on the GPU differs", format, geometry)
				}
			}
		}
	})
}

// Motion needs only some of the luma, but the picture needs all of the frame.
func TestAPictureOfTheInputIsWhole(t *testing.T) {
	gpu.Both(t, func(t *testing.T) {
		motion, err := kernels.Motion(kernels.MotionOptions{Width: 32})
		testenv.Must(t, err)
		layout := padded(t, pixfmt.NV12M)
		twin, r := rig.New(t, dmabuf.CPU, layout), rig.New(t, dmabuf.Mapped, layout, motion)
		for seed := range byte(2) {
			r.Detect(noise(layout, 2+seed)...)
			if frame := noise(layout, seed); !bytes.Equal(r.Picture(frame...), twin.Picture(frame...)) {
				t.Errorf("picture %d differs", seed)
			}
		}
	})
}

// A third of the size needs every third row. Those are long and evenly spaced, so one DMA takes them.
func TestEvenlySpacedRowsAreSentAlone(t *testing.T) {
	gpu.Both(t, func(t *testing.T) {
		const width, height, stride = 768, 60, 2 * 768
		layout, err := pixfmt.NewLayout(pixfmt.YUYV, width, height)
		testenv.Must(t, err)
		remap, err := kernels.Remap(kernels.RemapOptions{Width: width / 3, Nearest: true})
		testenv.Must(t, err)
		r := rig.New(t, dmabuf.Mapped, layout, remap)

		for seed := range byte(2) {
			frame := noise(layout, seed)
			r.Detect(frame...)
			there := program.Uploaded(t, r.Program())
			for y := range height {
				sent := bytes.Equal(there[y*stride:][:stride], frame[0][y*stride:][:stride])
				if sent != (y%3 == 1) {
					t.Errorf("frame %d, row %d: sent is %v", seed, y, sent)
				}
			}
		}
	})
}

// The frames differ in colour, so gains that come from another slot or from the last upload show.
func TestAFrameInBandsIsMeasuredBeforeItIsDeveloped(t *testing.T) {
	gpu.Both(t, func(t *testing.T) {
		t.Cleanup(program.SetBandBytes(4 << 10))
		layout, err := pixfmt.NewLayout(formatNamed(t, "SRGGB8"), 322, 150)
		testenv.Must(t, err)
		layout.Sensor.AutoBalance = true
		remap, err := kernels.Remap(kernels.RemapOptions{})
		testenv.Must(t, err)
		twin := rig.New(t, dmabuf.CPU, layout, remap)
		r := rig.New(t, dmabuf.Mapped, layout, remap)

		for seed := range byte(3) {
			frame := noise(layout, seed)
			for i := 0; i < len(frame[0]); i += 2 {
				frame[0][i] >>= seed + 1
			}
			r.Detect(frame...)
			if !bytes.Equal(r.Read(r.Program().Output()), twin.Picture(frame...)) {
				t.Errorf("frame %d differs", seed)
			}
		}
	})
}
