package images

import (
	"strings"
	"testing"
)

// FuzzParse holds that the quota takes a file only for what its name says.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{"door-000041.png", "a-1-000041-e2-r3.jpg", "-000000-r999999999999999999.png"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, name string) {
		stem, run, ok := Options{Format: PNG, Quota: 1}.parse(name)
		if ok && (!strings.HasPrefix(name, stem+"-") || run+1 < 1 || run > 0 && !strings.HasSuffix(name, ".png")) {
			t.Errorf("%q reads as run %d of %q", name, run, stem)
		}
	})
}
