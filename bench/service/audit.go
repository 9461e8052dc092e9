package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
)

// account is what one camera's records say of it.
type account struct {
	framesIn         map[int]uint64 // by epoch, up to its last record
	records, dropped uint64
}

// ledger is what all the records say.
type ledger struct {
	cameras map[string]*account
	found   map[string]uint64 // detections by kind, poses, tracks and events
}

// audit holds the records against the daemon's own summary, and prints the rest of its log.
func audit(log []byte, path string) error {
	l, failed := readRecords(path)
	fmt.Printf("\nfound: %v\n", l.found)
	for _, want := range []string{"motion", "tag", "pose", "track"} {
		if l.found[want] == 0 {
			failed = errors.Join(failed, fmt.Errorf("no record has a %s", want))
		}
	}
	fmt.Printf("\n%-10s %7s %10s %10s %8s %8s %8s  %s\n", "camera", "epochs", "frames in", "results", "p50 (µs)", "p99", "route", "drops")
	summaries := 0
	for line := range bytes.Lines(log) {
		var entry logEntry
		switch err := json.Unmarshal(line, &entry); {
		case entry.Msg == "camera summary":
			failed, summaries = errors.Join(failed, l.check(entry)), summaries+1
		case err != nil || entry.Level == "error":
			failed = errors.Join(failed, fmt.Errorf("the daemon says %s", bytes.TrimSpace(line)))
		default:
			fmt.Printf("%s", line)
		}
	}
	if summaries != *cameras {
		failed = errors.Join(failed, fmt.Errorf("the daemon summed up %d cameras", summaries))
	}
	return failed
}

func (l ledger) check(summary logEntry) error {
	a := l.cameras[summary.Camera]
	if a == nil {
		return fmt.Errorf("camera %s has no records", summary.Camera)
	}
	var in, drops uint64
	for _, frames := range a.framesIn {
		in += frames
	}
	var causes []string
	for _, cause := range slices.Sorted(maps.Keys(summary.Drops)) {
		drops, causes = drops+summary.Drops[cause], append(causes, fmt.Sprint(cause, " ", summary.Drops[cause]))
	}
	total := summary.Latency["total"]
	fmt.Printf("%-10s %7d %10d %10d %8.0f %8.0f %8s  %s\n",
		summary.Camera, len(a.framesIn), in, summary.Results, total["p50"], total["p99"], summary.Route, strings.Join(causes, ", "))
	// Only the summary tells of the frames between an epoch's last record and one that it abandons.
	toldOfAll := a.dropped == drops || (a.dropped < drops && summary.Drops["abandoned"] > 0)
	if a.records != summary.Results || in != a.records+a.dropped || !toldOfAll {
		return fmt.Errorf("camera %s: %d frames came in and %d records tell of %d drops, but the summary has %d results and %d drops",
			summary.Camera, in, a.records, a.dropped, summary.Results, drops)
	}
	return nil
}

func readRecords(path string) (l ledger, err error) {
	l = ledger{cameras: map[string]*account{}, found: map[string]uint64{}}
	file, err := os.Open(path)
	if err != nil {
		return l, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	for records := json.NewDecoder(file); ; {
		var r record
		if err := records.Decode(&r); errors.Is(err, io.EOF) {
			return l, nil
		} else if err != nil {
			return l, err
		}
		l.add(r)
	}
}

type record struct {
	Camera            string
	Epoch             int
	Sequence, Dropped uint64
	Events            []struct{}
	Detections        []struct {
		Kind  string
		Track uint64
		Pose  *struct{}
	}
}

func (l ledger) add(r record) {
	a := l.cameras[r.Camera]
	if a == nil {
		a = &account{framesIn: map[int]uint64{}}
		l.cameras[r.Camera] = a
	}
	a.framesIn[r.Epoch], a.records, a.dropped = r.Sequence+1, a.records+1, a.dropped+r.Dropped
	l.found["event"] += uint64(len(r.Events))
	for _, d := range r.Detections {
		l.found[d.Kind]++
		l.found["track"] += min(d.Track, 1)
		if d.Pose != nil {
			l.found["pose"]++
		}
	}
}
