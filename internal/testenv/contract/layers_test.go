package contract

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/zerocam/zerocam/internal/testenv"
)

const module = "github.com/zerocam/zerocam/"

// listed is what "go list" tells of a package.
type listed struct {
	ImportPath, Name, Export string
	Imports                  []string
}

func list(t *testing.T, args ...string) (packages []listed) {
	t.Helper()
	command := exec.Command("go", append([]string{"list", "-json=ImportPath,Name,Export,Imports"}, args...)...)
	command.Dir, command.Stderr = testenv.Root(), os.Stderr
	out, err := command.Output()
	testenv.Must(t, err)
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
		var p listed
		testenv.Must(t, decoder.Decode(&p))
		packages = append(packages, p)
	}
	return packages
}

// layers runs from the top down. A package imports only from its own layer and those
// below. A name covers the folders in it, and the longest one that fits counts.
// A leading internal/ is left out.
var layers = []string{
	"cmd bench examples",
	"daemon",
	"cli",
	"config",
	"format/jpegenc share sink",
	"pipeline",
	"capture kernels sink/fanout sink/view",
	"camera camera/mjpeg geometry/pose infer program stage track",
	"camera/decoder camera/sensor camera/v4l2 camera/virtual framebuf",
	"camera/network/coded camera/nvdec",
	"camera/device format geometry stage/tagscene",
	"sys",
	"config/schema config/secret format/pixfmt format/textfile infer/onnx sink/share/protocol stage/tagfamily sys/memory usererr",
	"dmabuf vision",
}

func layerOf(path string) (layer int, found bool) {
	for name := strings.TrimPrefix(strings.TrimPrefix(path, module), "internal/"); name != "."; name = filepath.Dir(name) {
		for i, names := range layers {
			if slices.Contains(strings.Fields(names), name) {
				return i, true
			}
		}
	}
	return 0, false
}

func isForTests(path string) bool {
	return strings.HasSuffix(path, "test") || strings.Contains(path, "/testenv")
}

func TestImportsRunOneWay(t *testing.T) {
	for _, p := range list(t, "./...") {
		if isForTests(p.ImportPath) {
			continue
		}
		own, found := layerOf(p.ImportPath)
		if !found {
			t.Errorf("%s is in no layer", p.ImportPath)
		}
		for _, path := range p.Imports {
			switch layer, found := layerOf(path); {
			case !strings.HasPrefix(path, module):
			case isForTests(path):
				t.Errorf("%s imports %s, which is for tests", p.ImportPath, path)
			case found && layer < own:
				t.Errorf("%s imports %s, which is above it", p.ImportPath, path)
			case strings.HasPrefix(p.ImportPath, module+"examples/") && isInternal(path):
				t.Errorf("%s imports %s, which users cannot", p.ImportPath, path)
			}
		}
	}
}
