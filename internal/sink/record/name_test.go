package record

import "testing"

// FuzzParse holds that the file after any that is found has a name that reads back.
func FuzzParse(f *testing.F) {
	f.Add("door-000041.zrec", "")
	f.Add("a.b-000002.rec", "dir/a.b.rec")
	f.Add("clip", "clip")
	f.Fuzz(func(t *testing.T, name, path string) {
		o := Options{Path: path}
		stem, number, ok := o.parse(name)
		if !ok || number < 1 || number > 1<<60 {
			return
		}
		next := o.fileName(stem, number+1)
		if again, later, ok := o.parse(next); !ok || again != stem || later != number+1 {
			t.Errorf("after %q comes %q, which reads as number %d of %q", name, next, later, again)
		}
	})
}
