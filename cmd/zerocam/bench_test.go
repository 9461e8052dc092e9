package main

import (
	"encoding/json"
	"os/exec"
	"testing"

	"github.com/zerocam/zerocam/internal/bench"
	"github.com/zerocam/zerocam/internal/testenv"
)

func TestBenchTimesTheStartOfADaemon(t *testing.T) {
	output, err := exec.CommandContext(t.Context(), "zerocam", "bench", "--startup", "--backend=cpu", "--width=64", "--height=48", "--json").Output()
	testenv.Must(t, err)
	var startup bench.Startup
	testenv.Must(t, json.Unmarshal(output, &startup))
	if startup.Backend != "cpu" || startup.Width != 64 || startup.Seconds <= 0 || startup.ResidentBytes < 1<<20 {
		t.Errorf("the figures are %s", output)
	}
}
