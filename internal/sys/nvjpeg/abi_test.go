package nvjpeg

import (
	"path/filepath"
	"testing"

	"github.com/zerocam/zerocam/internal/testenv"
	"github.com/zerocam/zerocam/internal/testenv/cabi"
)

func TestABI(t *testing.T) {
	cabi.Complete(t, "abi.go")
	abi := cabi.ABI{
		Flags:     []string{"-I", filepath.Join(testenv.Root(), "build/cuda/targets/x86_64-linux/include")},
		Headers:   []string{"nvjpeg.h"},
		Constants: map[string]uint64{"NVJPEG_CSS_420": subsampling420, "NVJPEG_INPUT_RGBI": inputInterleavedRGB},
		Structs:   map[string]any{"nvjpegImage_t": image{}},
	}
	for code, name := range statusNames {
		abi.Constants[name] = uint64(code)
	}
	for _, f := range functions {
		abi.Functions = append(abi.Functions, f.Name)
	}
	abi.Check(t)
}
