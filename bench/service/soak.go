package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"
)

// A round is one reload, which restarts the next camera and exchanges a sink, and
// then a reading of the gauges. A short soak has shorter rounds.
const longestRound, fewestRounds = 5 * time.Second, 10

// soaking is a long run of zerocam itself, in a folder of its own.
type soaking struct {
	dir string
	*peers
	readings []reading
}

// soak prints its figures whether or not it fails.
func soak() (err error) {
	s := new(soaking)
	if s.dir, err = os.MkdirTemp("", "zerocam-soak"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(s.dir)) }()
	if s.peers, err = startPeers(s.dir); err != nil {
		return err
	}
	defer s.stop()
	if err := errors.Join(writeClip(s.dir, false), s.writeConfig(0)); err != nil {
		return err
	}
	fmt.Printf("%d cameras of %dx%d at %g fps with remap, motion, objects, apriltag and tracks on %s, for %s\n",
		*cameras, *width, height(), *fps, *backend, *period)
	log, err := s.run()
	fmt.Printf("\n%d reloads, %d previews\n", len(s.readings), s.previews.Load())
	if s.previews.Load() == 0 {
		err = errors.Join(err, errors.New("the viewers got no previews"))
	}
	return errors.Join(err, judgeGauges(s.readings), audit(log, filepath.Join(s.dir, "records.jsonl")))
}

func (s *soaking) writeConfig(reloads int) error {
	weights, err := filepath.Abs(*model)
	if err != nil {
		return err
	}
	remap, err := remapStage()
	if err != nil {
		return err
	}
	text := fmt.Sprintf("backend: %s\nlog: {format: json, level: warn}\nhttp: {listen: %q}\ncameras:\n", *backend, s.address)
	for i := range *cameras {
		restarts, wait := (reloads+*cameras-1-i) / *cameras, "spin"
		if i%2 == 1 && *backend == "cuda" {
			wait = "block"
		}
		// The low score gives the tracker objects to follow in a drawn scene.
		text += fmt.Sprintf("- {name: steady%d, source: clip.raw, format: YUYV, %s, wait: %s,\n"+
			"   stages: [%s, motion: {threshold: %d}, objects: {model: %q, layout: %s, score: 0.05, max_detections: 20}, apriltag: {size: 0.3}],\n"+
			"   track: {kinds: [object, motion, tag]}, lines: [{name: gate, from: [%d, %[9]d], to: [%[8]d, 0], kind: motion}]}\n",
			i, playback(), wait, remap, 20+restarts%2, weights, *family, *width/2, height()-1)
	}
	text += fmt.Sprintf("sinks: [jsonl: {path: records.jsonl}, jsonl: {path: exchanged%d.jsonl}]\n", reloads%2)
	return os.WriteFile(filepath.Join(s.dir, "c.yaml"), []byte(text), 0o600)
}

// run returns the daemon's log.
func (s *soaking) run() ([]byte, error) {
	ctx, cancel := context.WithTimeout(context.Background(), *period+2*time.Minute)
	defer cancel()
	var log bytes.Buffer
	daemon := exec.CommandContext(ctx, *soaked, "run", "-c", filepath.Join(s.dir, "c.yaml"))
	daemon.Stderr = &log
	if err := daemon.Start(); err != nil {
		return nil, err
	}
	ended := make(chan error, 1)
	go func() {
		ended <- daemon.Wait()
		cancel()
	}()
	err := s.disturb(ctx, daemon.Process)
	err = errors.Join(err, daemon.Process.Signal(syscall.SIGTERM), <-ended)
	return log.Bytes(), err
}

func (s *soaking) disturb(ctx context.Context, daemon *os.Process) error {
	if err := s.awaitServer(ctx); err != nil {
		return err
	}
	if err := s.watch(2); err != nil {
		return err
	}
	printHeading()
	round := min(longestRound, *period/fewestRounds)
	for began, n := time.Now(), 1; time.Since(began) < *period || n <= fewestRounds; n++ {
		if err := errors.Join(s.writeConfig(n), daemon.Signal(syscall.SIGHUP), s.awaitReloads(ctx, n)); err != nil {
			return err
		}
		time.Sleep(max(round/2, time.Until(began.Add(time.Duration(n)*round))))
		metrics, err := scrape(ctx, s.address)
		if err != nil {
			return err
		}
		r := read(ctx, metrics)
		r.print(time.Since(began))
		s.readings = append(s.readings, r)
	}
	return nil
}

func (s *soaking) awaitReloads(ctx context.Context, applied int) error {
	for {
		switch metrics, err := scrape(ctx, s.address); {
		case err != nil:
			return err
		case metrics[`zerocam_reloads_total{result="refused"}`] > 0:
			return errors.New("a reload was refused")
		case metrics[`zerocam_reloads_total{result="applied"}`] >= float64(applied):
			return nil
		}
		time.Sleep(100 * time.Millisecond)
	}
}
