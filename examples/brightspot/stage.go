package main

import (
	_ "embed"
	"encoding/binary"

	"github.com/zerocam/zerocam/kernels"
	"github.com/zerocam/zerocam/vision"
)

// With the CUDA toolkit, "nvcc -ptx tiles.cu" makes this file too.
//
//go:generate ../../scripts/ptx.sh tiles.cu
//go:embed tiles.ptx
var ptx string

const side = 16 // of a tile, in pixels

// buildBrightSpot records the work that is replayed for each frame.
func buildBrightSpot(b *kernels.Builder) error {
	in := b.Input()
	columns, rows := in.Width/side, in.Height/side
	sums := b.Shared(4 * columns * rows)
	if b.OnGPU() {
		b.Launch(ptx, "sum_tiles", [2]int{columns, rows}, [2]int{16, 4},
			in.Pix, sums, int32(in.Stride), int32(columns), int32(rows), int32(side))
	} else {
		b.Run(func() error {
			sumTiles(in, sums.Bytes())
			return nil
		})
	}
	b.Report(func(found []vision.Detection) []vision.Detection {
		tile, sum := largest(sums.Bytes())
		return append(found, vision.Detection{
			Kind:  "brightspot",
			Score: float32(sum) / (3 * 255 * side * side),
			Box:   [4]float32{float32(tile % columns * side), float32(tile / columns * side), side, side},
		})
	})
	return nil
}

// sumTiles is the kernel's twin, for machines without a GPU.
func sumTiles(in kernels.Image, sums []byte) {
	columns := in.Width / side
	for tile := range len(sums) / 4 {
		corner := in.Pix.Bytes()[tile/columns*side*in.Stride+tile%columns*side*3:]
		sum := uint32(0)
		for y := range side {
			for _, value := range corner[y*in.Stride:][:3*side] {
				sum += uint32(value)
			}
		}
		binary.LittleEndian.PutUint32(sums[4*tile:], sum)
	}
}

func largest(sums []byte) (tile int, sum uint32) {
	for i := range len(sums) / 4 {
		if value := binary.LittleEndian.Uint32(sums[4*i:]); value > sum {
			tile, sum = i, value
		}
	}
	return tile, sum
}
