// Package wire formats results as JSON. All sinks use it, so a record is the same in a file, on
// MQTT and in the HTTP API. Start reading at [AppendRecord].
//
// The package appends to a caller's buffer and does not use encoding/json, which would allocate
// for every frame.
package wire

import (
	"github.com/zerocam/zerocam/pipeline"
	"github.com/zerocam/zerocam/vision"
)

// version is the version of the record format. It rises only if an older reader would misread
// a record.
const version = 1

// AppendRecord appends a result to b as one line of JSON, without the newline.
func AppendRecord(b []byte, r *pipeline.Result) []byte {
	b = append(b, '{')
	b = appendOriginFields(b, r)
	b = appendIntField(b, `,"epoch":`, r.Epoch)
	b = appendUintField(b, `,"sequence":`, r.Sequence)
	b = appendIntField(b, `,"capture_ns":`, r.CaptureNanos)
	b = appendTimeField(b, `,"time":`, r.Time)
	b = appendPlaybackFields(b, &r.Playback)
	if len(r.Group) > 0 {
		b = append(b, `,"skew_us":`...)
		b = appendMicroseconds(b, r.Skew)
		b = appendArrayField(b, `,"frames":`, r.Group, appendGroupedFrame)
	}
	b = appendStringField(b, `,"run":`, r.Run)
	b = appendIntField(b, `,"width":`, r.Width)
	b = appendIntField(b, `,"height":`, r.Height)
	b = appendStringField(b, `,"backend":`, string(r.Backend))
	b = appendStringField(b, `,"route":`, string(r.Route))
	b = appendUintField(b, `,"dropped":`, r.Dropped)
	b = appendIntField(b, `,"cpu_copied_bytes":`, r.CPUCopiedBytes)

	b = append(b, `,"latency_us":`...)
	b = appendLatency(b, &r.Latency)

	if r.Intrinsics != nil {
		b = append(b, `,"intrinsics":`...)
		b = AppendIntrinsics(b, r.Intrinsics)
	}

	b = appendArrayField(b, `,"detections":`, r.Detections, appendDetection)
	if r.HasFieldPose {
		b = append(b, `,"field_pose":`...)
		b = appendFieldPose(b, &r.FieldPose)
	}
	if len(r.Classes) > 0 {
		b = appendArrayField(b, `,"classes":`, r.Classes, appendClass)
	}
	if len(r.Segments) > 0 {
		b = appendArrayField(b, `,"segments":`, r.Segments, appendSegment)
	}
	if len(r.Values) > 0 {
		b = append(b, `,"values":`...)
		b = appendValues(b, r.Values)
	}
	if len(r.Skipped) > 0 {
		b = appendArrayField(b, `,"skipped":`, r.Skipped, appendStageName)
	}
	if len(r.Overflowed) > 0 {
		b = appendArrayField(b, `,"overflowed":`, r.Overflowed, appendStageName)
	}
	if len(r.Held) > 0 {
		b = appendArrayField(b, `,"held":`, r.Held, appendDetection)
	}
	if r.EventsOnly {
		b = append(b, `,"events_only":true`...)
	}
	if len(r.Events) > 0 {
		b = appendArrayField(b, `,"events":`, r.Events, appendEvent)
	}
	return append(b, '}')
}

// IsEmpty reports whether a result has no detection, no class, no segment and no event.
func IsEmpty(r *pipeline.Result) bool {
	return len(r.Detections) == 0 && len(r.Classes) == 0 && len(r.Segments) == 0 && len(r.Events) == 0
}

// appendOriginFields appends the fields that every top-level object starts with.
func appendOriginFields(b []byte, r *pipeline.Result) []byte {
	b = appendIntField(b, `"version":`, version)
	b = appendStringField(b, `,"camera":`, r.Camera)
	return appendStringField(b, `,"host":`, r.Host)
}

func appendPlaybackFields(b []byte, playback *vision.Playback) []byte {
	if playback.FromFile {
		b = appendSecondsField(b, `,"position":`, playback.Position)
	}
	if playback.Name != "" {
		b = appendStringField(b, `,"file":`, playback.Name)
	}
	return b
}

func appendGroupedFrame(b []byte, frame *pipeline.GroupedFrame) []byte {
	b = appendStringField(b, `{"camera":`, frame.Camera)
	b = appendUintField(b, `,"sequence":`, frame.Sequence)
	b = appendIntField(b, `,"capture_ns":`, frame.CaptureNanos)
	b = appendPlaybackFields(b, &frame.Playback)
	return append(b, '}')
}

func appendStageName(b []byte, name *string) []byte {
	return appendString(b, *name)
}

func appendLatency(b []byte, latency *pipeline.Latency) []byte {
	b = append(b, '{')

	// The total is negative if the driver's timestamp is implausible.
	b = append(b, `"total":`...)
	if latency.Total < 0 {
		b = append(b, "null"...)
	} else {
		b = appendMicroseconds(b, latency.Total)
	}

	b = append(b, `,"process":`...)
	b = appendMicroseconds(b, latency.Process)

	b = append(b, `,"stages":`...)
	b = append(b, '{')
	for i, stage := range latency.Stages {
		b = appendSeparator(b, i)
		b = appendString(b, stage.Name)
		b = append(b, ':')
		b = appendMicroseconds(b, stage.Time)
	}
	b = append(b, '}')

	return append(b, '}')
}
