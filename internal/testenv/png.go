package testenv

import (
	"bytes"
	"image"
	"image/png"
	"testing"
)

// PNG encodes an image.
func PNG(t testing.TB, img image.Image) []byte {
	var data bytes.Buffer
	Must(t, png.Encode(&data, img))
	return data.Bytes()
}
