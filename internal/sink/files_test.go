package sink_test

import (
	"os"
	"strings"
	"testing"

	"github.com/zerocam/zerocam/internal/sink"
	"github.com/zerocam/zerocam/internal/testenv"
)

func TestUndoRemovesOnlyWhatWasCreated(t *testing.T) {
	t.Chdir(t.TempDir())
	testenv.Must(t, os.WriteFile("old", []byte("kept"), 0o600))
	files := sink.NewFiles(nil, nil)
	for _, path := range []string{"old", "new", "a/b//new", "./a/../c/new"} {
		file, err := files.Append(path)
		testenv.Must(t, err)
		testenv.Must(t, file.Close())
	}
	testenv.Must(t, files.Mkdir("d/e/"))
	if err := files.Mkdir("old/below"); err == nil {
		t.Error("made a folder in a file")
	}
	testenv.Must(t, files.Undo())

	left, err := os.ReadDir(".")
	testenv.Must(t, err)
	if content, _ := os.ReadFile("old"); len(left) != 1 || string(content) != "kept" {
		t.Errorf("left %v, with %q in the old file", left, content)
	}
}

func TestCheckWritable(t *testing.T) {
	t.Chdir(t.TempDir())
	testenv.Must(t, os.WriteFile("file", nil, 0o600))
	testenv.Must(t, os.Mkdir("locked", 0o500))
	denied := "permission denied"
	if os.Geteuid() == 0 {
		denied = ""
	}
	for _, c := range []struct {
		path   string
		folder bool
		want   string
	}{
		{"file", false, ""},
		{"a/b/c", false, ""},
		{"a/b/", true, ""},
		{".", true, ""},
		{".", false, ". is a folder"},
		{"new/", false, "new/ is a folder"},
		{"file", true, "file is a file"},
		{"file/a/b", false, "file is a file"},
		{"locked/a", false, denied},
	} {
		err := sink.CheckWritable(c.path, c.folder)
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: %v", c, err)
		}
	}
	if left, _ := os.ReadDir("."); len(left) != 2 {
		t.Errorf("checking left %v", left)
	}
}

func TestBrokenStdoutAsksToStop(t *testing.T) {
	r, w, err := os.Pipe()
	testenv.Must(t, err)
	testenv.Must(t, r.Close())
	gone := false
	_, err = sink.NewFiles(w, func() bool { gone = true; return true }).Stdout().Write([]byte("x"))
	if err != nil || !gone {
		t.Errorf("error %v, gone %v", err, gone)
	}
	testenv.Must(t, w.Close())
}
