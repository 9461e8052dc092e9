// Package wire is the JSON form of a result, which all sinks share.
package wire

import (
	"math"
	"strconv"

	"github.com/zerocam/zerocam/pipeline"
	"github.com/zerocam/zerocam/vision"
)

const timeLayout = "2006-01-02T15:04:05.000000Z"

// AppendRecord appends one line of JSON, without its end. It does without
// encoding/json, which would allocate for every frame.
func AppendRecord(b []byte, r *pipeline.Result) []byte {
	b = appendOrigin(b, r)
	b = strconv.AppendInt(append(b, `,"epoch":`...), int64(r.Epoch), 10)
	b = strconv.AppendUint(append(b, `,"sequence":`...), r.Sequence, 10)
	b = strconv.AppendInt(append(b, `,"capture_ns":`...), r.CaptureNanos, 10)
	b = r.Time.UTC().AppendFormat(append(b, `,"time":"`...), timeLayout)
	b = strconv.AppendInt(append(b, `","width":`...), int64(r.Width), 10)
	b = strconv.AppendInt(append(b, `,"height":`...), int64(r.Height), 10)
	b = appendString(append(b, `,"backend":`...), string(r.Backend))
	b = appendString(append(b, `,"route":`...), string(r.Route))
	b = strconv.AppendUint(append(b, `,"dropped":`...), r.Dropped, 10)
	b = strconv.AppendInt(append(b, `,"cpu_copied_bytes":`...), int64(r.CPUCopiedBytes), 10)
	b = appendLatency(append(b, `,"latency_us":`...), &r.Latency)
	if r.Intrinsics != nil {
		b = AppendIntrinsics(append(b, `,"intrinsics":`...), r.Intrinsics)
	}
	b = appendList(append(b, `,"detections":`...), r.Detections, appendDetection)
	if len(r.Skipped) > 0 {
		b = appendList(append(b, `,"skipped":`...), r.Skipped, appendName)
	}
	if len(r.Overflowed) > 0 {
		b = appendList(append(b, `,"overflowed":`...), r.Overflowed, appendName)
	}
	if len(r.Held) > 0 {
		b = appendList(append(b, `,"held":`...), r.Held, appendDetection)
	}
	if len(r.Events) > 0 {
		b = appendList(append(b, `,"events":`...), r.Events, appendEvent)
	}
	return append(b, '}')
}

// IsEmpty reports whether a result has neither a detection nor an event.
func IsEmpty(r *pipeline.Result) bool { return len(r.Detections) == 0 && len(r.Events) == 0 }

func appendName(b []byte, name *string) []byte { return appendString(b, *name) }

// appendOrigin opens an object. Its version rises only if an older reader would misread it.
func appendOrigin(b []byte, r *pipeline.Result) []byte {
	b = appendString(append(b, `{"version":1,"camera":`...), r.Camera)
	return appendString(append(b, `,"host":`...), r.Host)
}

func appendLatency(b []byte, l *pipeline.Latency) []byte {
	b = append(b, `{"total":`...)
	if l.Total < 0 {
		b = append(b, "null"...)
	} else {
		b = appendMicroseconds(b, l.Total)
	}
	b = appendMicroseconds(append(b, `,"process":`...), l.Process)
	b = append(b, `,"stages":{`...)
	for i, stage := range l.Stages {
		b = appendString(appendComma(b, i), stage.Name)
		b = appendMicroseconds(append(b, ':'), stage.Time)
	}
	return append(b, "}}"...)
}

func appendDetection(b []byte, d *vision.Detection) []byte {
	b = appendString(append(b, `{"kind":`...), d.Kind)
	if d.Label != "" {
		b = appendString(append(b, `,"label":`...), d.Label)
	}
	if d.Kind == "object" {
		b = strconv.AppendInt(append(b, `,"class":`...), int64(d.Class), 10)
	}
	isTag := d.Tag.Family != ""
	if isTag {
		b = appendTagID(b, d.Tag.TagID)
	}
	if d.Score != 0 {
		b = appendFloat(append(b, `,"score":`...), d.Score)
	}
	b = appendFloats(append(b, `,"box":`...), d.Box[:]...)
	if isTag {
		b = appendTag(b, &d.Tag)
	}
	if d.Track != 0 {
		b = strconv.AppendUint(append(b, `,"track":`...), d.Track, 10)
		b = appendFloats(append(b, `,"velocity":`...), tenths(d.Velocity[0]), tenths(d.Velocity[1]))
	}
	return append(b, '}')
}

// tenths rounds, and adds 0 so that the result is never -0.
func tenths(x float32) float32 { return float32(math.Round(10*float64(x))/10 + 0) }
