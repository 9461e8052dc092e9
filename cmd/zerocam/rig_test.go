package main

import (
	"context"
	"encoding/json"
	"fmt"
	"image/jpeg"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/zerocam/zerocam/internal/sink/monitor"
	"github.com/zerocam/zerocam/internal/testenv"
	"github.com/zerocam/zerocam/share"
)

func TestARigIsServedAndReloadedLikeACamera(t *testing.T) {
	t.Parallel()
	// A socket's path has at most 107 bytes, which t.TempDir can exceed.
	dir, err := os.MkdirTemp("/tmp", "zerocam") //nolint:usetesting // see above
	testenv.Must(t, err)
	defer func() { testenv.Must(t, os.RemoveAll(dir)) }()
	socket := dir + "/frames.sock"

	s := newStoppedSite(t)
	config := func(rightSource string, width int) string {
		return fmt.Sprintf(`
backend: cpu
http: {listen: %q, token_file: token}
cameras:
  - {name: left, source: demo, width: 64}
  - {name: right, source: %q, width: 64}
rigs: [{name: head, cameras: [left, right], tolerance: 1, stages: [remap: {width: %d}]}]
sinks: [jsonl: {path: all, cameras: [head]}, share: {path: %s}]`, s.address, rightSource, width, socket)
	}

	s.start(config("demo", 32))
	s.hear("^READY=1")
	s.awaitEpochs("all", map[string]string{"head": "0:32"})
	s.reload(config("demo", 48))
	s.awaitEpochs("all", map[string]string{"head": "1:48"})

	picture, err := jpeg.DecodeConfig(s.get("/api/v1/snapshot.jpg?camera=head", firstToken, http.StatusOK))
	if err != nil || picture.Width != 48 {
		t.Errorf("the snapshot is %+v, with the error %v", picture, err)
	}
	if width := sharedWidth(t, socket, "head"); width != 48 {
		t.Errorf("the shared image is %d wide", width)
	}

	s.reload(config("serial:absent", 48))
	var status monitor.Status
	testenv.Await(t, "the health names the rig and its camera", func() bool {
		testenv.Must(t, json.NewDecoder(s.get("/api/v1/status", firstToken, http.StatusOK)).Decode(&status))
		return slices.Contains(status.Health.Problems, "rig head: its camera right is not there")
	})
	if head := status.Cameras[2]; !slices.Equal(head.Cameras, []string{"left", "right"}) || head.State != "waiting" {
		t.Errorf("the rig's status is %+v", head)
	}

	metrics, err := io.ReadAll(s.get("/metrics", firstToken, http.StatusOK))
	testenv.Must(t, err)
	if !strings.Contains(string(metrics), `zerocam_frames_dropped_total{camera="head",cause="unmatched"}`) {
		t.Errorf("the metrics are:\n%s", metrics)
	}
	s.stop()
}

func sharedWidth(t *testing.T, socket, camera string) int {
	t.Helper()
	client, err := share.Dial(socket, camera)
	testenv.Must(t, err)
	defer func() { testenv.Must(t, client.Close()) }()

	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	frame, err := client.Next(ctx)
	testenv.Must(t, err)
	return frame.Width
}
