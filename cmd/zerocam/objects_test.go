package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/zerocam/zerocam/internal/ort"
	"github.com/zerocam/zerocam/internal/ort/orttest"
	"github.com/zerocam/zerocam/internal/testenv"
)

func TestObjects(t *testing.T) {
	orttest.Need(t)
	data := testenv.SharedFile(t, "")
	model, err := os.ReadFile(testenv.SharedFile(t, "models/yolox_nano.onnx"))
	testenv.Must(t, err)
	testscript.Run(t, testscript.Params{
		Dir:  "testdata/objects",
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
		Setup: func(env *testscript.Env) error {
			env.Setenv(ort.Variable, os.Getenv(ort.Variable))
			if err := os.WriteFile(filepath.Join(env.WorkDir, "cut.onnx"), model[:len(model)/2], 0o600); err != nil {
				return err
			}
			return os.Symlink(data, filepath.Join(env.WorkDir, "data"))
		},
	})
}
