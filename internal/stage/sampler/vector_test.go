package sampler

import (
	_ "embed"
	"testing"

	"github.com/zerocam/zerocam/internal/testenv"
)

//go:embed vector_amd64.s
var amd64 string

func TestAssemblyNeedsNoAVX512(t *testing.T) {
	testenv.RefuseAVX512(t, amd64)
}
