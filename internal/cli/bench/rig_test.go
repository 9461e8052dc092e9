package bench

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/zerocam/zerocam/internal/config"
	"github.com/zerocam/zerocam/internal/testenv"
)

func TestAConfigsRigIsTimed(t *testing.T) {
	const text = `
cameras:
  - {name: left, source: "serial:absent", width: 64, height: 48}
  - {name: right, source: "serial:gone", width: 32, height: 24, stages: [remap]}
rigs:
  - {name: head, cameras: [left, right], stages: [motion]}`
	path := filepath.Join(t.TempDir(), "c.yaml")
	testenv.Must(t, os.WriteFile(path, []byte(text), 0o600))

	options := remapOnly(false)
	options.FPS = 0
	options.Cameras = []int{2}
	reports, err := RunConfigured(t.Context(), options, Configured{
		Load:    func() (*config.Plan, error) { return config.Load(path) },
		IsGiven: given("backend"),
	})
	testenv.Must(t, err)

	if len(reports) != 2 || reports[0].Cases[0].Name != "right" || reports[1].Cases[0].Name != "head" {
		t.Fatalf("the reports are %+v", reports)
	}
	if stages := reports[1].Cases[0].Stages; len(stages) != 1 || stages["motion"] == 0 || reports[1].Width != 64 {
		t.Errorf("the rig's report is %+v", reports[1])
	}
}
