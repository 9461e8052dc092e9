// Package yuv converts a sink's image on the GPU to the format that video encoders take. That halves the
// download, and spares the host work that takes about as long as encoding the frame.
package yuv

import (
	_ "embed"

	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/program"
)

//go:generate ../../../scripts/ptx.sh yuv.cu
//go:embed yuv.ptx
var ptx string

// conversion mirrors Conversion in yuv.cu.
type conversion struct {
	// rgb and the three planes have no padding between rows.
	rgb     *program.Buffer
	planes  [3]*program.Buffer
	weights [3]pixfmt.ChannelWeights
	// width and height are those of rgb.
	width  int32
	height int32
}

// Stage returns the last stage of a readback on the GPU. Its input is RGB, and its output has
// [pixfmt.NewEncoderLayout]. If a side is odd, the last column or row is repeated.
func Stage() program.Stage {
	return program.NewStage(program.Spec{Name: "yuv", Build: build})
}

func build(b *program.Builder) error {
	input := b.Input()
	width := input.Layout.Width
	height := input.Layout.Height
	layout, err := pixfmt.NewEncoderLayout(width, height)
	if err != nil {
		return err
	}
	output := b.Alloc(pixfmt.BufferSizes(layout)[0])
	b.SetInput(program.Image{Layout: layout, Buffers: []*program.Buffer{output}})

	c := conversion{
		rgb:     input.Buffers[0],
		weights: pixfmt.WeightsOf(layout),
		width:   int32(width),
		height:  int32(height),
	}
	for i := range c.planes {
		c.planes[i] = output.From(layout.Planes[i].Offset)
	}
	b.Launch(ptx, "yuv_from_rgb", [2]int{layout.Width / 2, layout.Height / 2}, [2]int{32, 8}, c)
	return nil
}
