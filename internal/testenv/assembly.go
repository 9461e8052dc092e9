package testenv

import (
	"regexp"
	"testing"
)

// RefuseAVX512 fails the test if generated assembly uses AVX-512. When avo runs out of registers it
// takes those of AVX-512, which other tests would not notice on a processor that has them.
func RefuseAVX512(t *testing.T, assembly string) {
	t.Helper()
	if found := regexp.MustCompile(`AVX512\w*|\b[XY](1[6-9]|[23]\d)\b`).FindString(assembly); found != "" {
		t.Errorf("the assembly uses %s", found)
	}
}
