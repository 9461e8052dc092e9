package camera

import (
	"context"
	"fmt"
	"strings"

	"github.com/zerocam/zerocam/internal/camera/device"
	"github.com/zerocam/zerocam/internal/camera/network/rtsp"
	"github.com/zerocam/zerocam/internal/camera/v4l2"
	"github.com/zerocam/zerocam/internal/camera/virtual"
)

// Demo is the name of the source that draws the demo scene.
const Demo = "demo"

// Traits says how a kind of source behaves. Code outside this file asks for a trait, so that a new
// kind needs no change there.
type Traits struct {
	// Live is set if the source sets its own pace and has no end, so that Loop and Realtime do not
	// apply. Realtime makes any other source live; [Info] has the outcome.
	Live bool
	// CanReconnect is set if the source can go away and come back. Its errors are transient, and a
	// long silence is one of them.
	CanReconnect bool
	// Exclusive is set if the source can be open only once at a time.
	Exclusive bool
	// HasControls is set if the source takes [Config.Controls], and has the controls that
	// auto-exposure needs.
	HasControls bool
	// SimulatesExposure is set if the source has those controls in a raw format only.
	SimulatesExposure bool
	// NegotiatesStride is set if the source can be asked for another stride.
	NegotiatesStride bool
	// WrittenByCPU is set if this process writes the frames, so that any memory can hold them.
	WrittenByCPU bool
	// Streamed is set if the frames are read from a pipe or a socket. Each comes only once, and opening the
	// source waits for the first. The CPU copies them, unless they are compressed.
	Streamed bool
	// Remote is set if the source is a URL, and takes a password, a transport and certificates.
	Remote bool
}

// IsPipe reports whether the source is a FIFO or standard input.
func (t Traits) IsPipe() bool {
	return t.Streamed && !t.Remote
}

// hasTimeout reports whether it can help to open a silent source again. The writer of a pipe would only lose its
// reader, or go on in the middle of a frame.
func (t Traits) hasTimeout() bool {
	return t.CanReconnect && !t.IsPipe()
}

// sourceKind is one way to get frames.
type sourceKind struct {
	traits Traits
	// schemes lists the prefixes, with their colons and slashes, of the kind's names that are not paths.
	schemes []string
	// matches, unless it is nil, reports whether a config whose source has no scheme is of this kind.
	matches func(Config) bool
	// check, unless it is nil, refuses a config that can never work. It does not open the source.
	check func(Config) error
	// open is given a context that ends only its own wait.
	open func(context.Context, Config) (device.Device, error)
}

// sourceKinds is the table of sources. A source is of the kind that has its scheme, or else of the
// first kind that matches, or else a [fileSource]. To add a kind, implement [device.Device] in a new
// folder and list it here.
var sourceKinds = []sourceKind{
	paintedSource,
	networkSource,
	liveFIFOSource,
	pipeSource,
	v4l2Source,
	demoSource,
}

// paintedSource is a camera whose frames the program draws.
var paintedSource = sourceKind{
	traits:  Traits{WrittenByCPU: true},
	matches: func(config Config) bool { return config.Paint != nil },
	open:    openVirtual,
}

var v4l2Source = sourceKind{
	traits: Traits{
		Live:             true,
		CanReconnect:     true,
		Exclusive:        true,
		HasControls:      true,
		NegotiatesStride: true,
	},
	schemes: []string{v4l2.SerialPrefix, v4l2.BusPrefix},
	matches: func(config Config) bool { return v4l2.IsDevice(config.Source) },
	check:   func(config Config) error { return v4l2.CheckSource(config.Source) },
	open:    openV4L2,
}

var demoSource = sourceKind{
	traits: Traits{
		SimulatesExposure: true,
		WrittenByCPU:      true,
	},
	matches: func(config Config) bool { return config.Source == Demo },
	open:    openVirtual,
}

// fileSource is a video, a picture, a recording or raw frames. It is not in the table, because it
// takes whatever the table's kinds leave.
var fileSource = sourceKind{
	traits: Traits{WrittenByCPU: true},
	check:  checkFileSource,
	open:   openVirtual,
}

func checkFileSource(config Config) error {
	if err := CheckNotURL(config.Source, config.Source); err != nil {
		return fmt.Errorf("the source %w", err)
	}
	return nil
}

func openV4L2(_ context.Context, config Config) (device.Device, error) {
	options := v4l2.Options{
		Controls: config.Controls,
		Log:      config.Log,
	}
	return options.Open(config.Source)
}

func openVirtual(_ context.Context, config Config) (device.Device, error) {
	return virtual.Open(virtual.Options{
		Source:   config.Source,
		Paint:    config.Paint,
		Loop:     config.Loop,
		Realtime: config.Realtime,
		Log:      config.Log,
	})
}

// Traits returns the traits of the config's source. It does not open the source.
func (config Config) Traits() Traits {
	return kindOf(config).traits
}

// IsLive reports whether the frames will come at their own pace. It does not open the source.
func (config Config) IsLive() bool {
	return config.Realtime || config.Traits().Live
}

// PublicName returns the config's source as messages may show it. Of a URL, that is the scheme, the host and
// the port.
func (config Config) PublicName() string {
	if !config.Traits().Remote {
		return config.Source
	}
	address, err := rtsp.ParseAddress(config.Source, config.Password)
	if err != nil {
		return "the camera's URL"
	}
	return address.String()
}

// SplitScheme splits a source such as "serial:A1B2" into its scheme, in lower case and with the
// colon, and the rest. For a source with no known scheme, such as a path, the scheme is empty.
func SplitScheme(source string) (scheme, rest string) {
	for _, kind := range sourceKinds {
		scheme = kind.schemeOf(source)
		if scheme != "" {
			return scheme, strings.TrimSpace(source[len(scheme):])
		}
	}
	return "", source
}

func kindOf(config Config) sourceKind {
	for _, kind := range sourceKinds {
		if kind.schemeOf(config.Source) != "" {
			return kind
		}
	}
	for _, kind := range sourceKinds {
		if kind.matches != nil && kind.matches(config) {
			return kind
		}
	}
	return fileSource
}

// schemeOf returns the scheme of this kind that source begins with, or "".
func (k sourceKind) schemeOf(source string) string {
	for _, scheme := range k.schemes {
		if len(source) >= len(scheme) && strings.EqualFold(source[:len(scheme)], scheme) {
			return scheme
		}
	}
	return ""
}
