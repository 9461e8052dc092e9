package camera

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/zerocam/zerocam/dmabuf"
	"github.com/zerocam/zerocam/internal/camera/device"
	"github.com/zerocam/zerocam/internal/camera/sensor"
	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/usererr"
	"github.com/zerocam/zerocam/vision"
)

// These bound the number of slots in the ring.
const (
	defaultBuffers = 4
	minBuffers     = 2
	maxBuffers     = 32
)

// strideAlign is the alignment of rows that EGL imports and Tegra's capture hardware need. Tegra's
// driver does not insist on it, so it has to be asked for.
const strideAlign = 64

// Wait is a way to wait for the GPU.
type Wait string

// The ways to wait. Package capture documents them.
const (
	Spin  Wait = "spin"
	Block Wait = "block"
)

// Config selects a camera and its mode. It has the same fields as capture.Config, where each is
// documented. Callers convert that type to this one, so the compiler keeps the two alike.
type Config struct {
	Source string
	Paint  func(n uint64, buffers [][]byte) error

	Width, Height           int
	FPS                     float64
	PreferredSize           [2]int
	Format                  string
	ColorMatrix, ColorRange string
	Controls                map[string]string
	Sensor                  vision.Sensor
	Timeout                 time.Duration

	Password  string
	Transport Transport
	Trusted   []*x509.Certificate

	Loop     bool
	Realtime bool

	Buffers         int
	Memory          dmabuf.Route
	RequireZeroCopy bool
	GPU             int
	Wait            Wait
	Allocate        func(size int) (fd int, err error)

	Log *zap.Logger
}

// settings is a Config with its defaults filled in and its names parsed.
type settings struct {
	Config
	kind       sourceKind
	request    device.Request
	matrix     pixfmt.Matrix // zero unless the user overrides the source's
	colorRange pixfmt.Range  // likewise
}

// Check validates a config without streaming, and returns the layout of the source's frames.
//
// It does not open a source that may be in use, not plugged in yet, or a stream. The layout is then zero, and
// known is false.
func Check(config Config) (layout pixfmt.Layout, known bool, err error) {
	s, err := parseConfig(config)
	if err != nil {
		return pixfmt.Layout{}, false, err
	}
	if s.kind.traits.Exclusive || s.kind.traits.CanReconnect || s.kind.traits.Streamed {
		return pixfmt.Layout{}, false, nil
	}

	// A check leaves the GPU alone.
	s.request.GPUDecoding.Allowed = false
	dev, mode, err := s.openDevice(context.Background())
	if err != nil {
		return pixfmt.Layout{}, false, err
	}
	return mode.Layout, true, dev.Close()
}

func parseConfig(config Config) (settings, error) {
	config.Buffers = cmp.Or(config.Buffers, defaultBuffers)
	config.Memory = cmp.Or(config.Memory, dmabuf.Auto)
	config.Log = cmp.Or(config.Log, zap.NewNop())
	s := settings{
		Config: config,
		kind:   kindOf(config),
		request: device.Request{
			Width:       config.Width,
			Height:      config.Height,
			FPS:         config.FPS,
			StrideAlign: strideAlign,
			Preferred:   config.PreferredSize,
		},
	}

	s.request.GPUDecoding = device.GPUDecoding{
		Allowed:  s.Memory == dmabuf.Auto && s.Allocate == nil,
		Required: s.RequireZeroCopy && s.kind.traits.Streamed,
		GPU:      s.GPU,
		Block:    s.Wait == Block,
	}

	var formatErr, matrixErr, rangeErr, kindErr error
	if s.Format != "" {
		s.request.Format, formatErr = pixfmt.Parse(s.Format)
	}
	if s.ColorMatrix != "" {
		s.matrix, matrixErr = pixfmt.ParseMatrix(s.ColorMatrix)
	}
	if s.ColorRange != "" {
		s.colorRange, rangeErr = pixfmt.ParseRange(s.ColorRange)
	}
	if s.kind.check != nil {
		kindErr = s.kind.check(s.Config)
	}

	err := errors.Join(formatErr, matrixErr, rangeErr, kindErr, s.check())
	return s, usererr.Input(err)
}

func (s settings) check() error {
	hasSource := s.Source != ""
	hasPainter := s.Paint != nil
	switch {
	case hasSource == hasPainter:
		return errors.New("a camera needs either a source or a function that paints it")
	case s.Buffers < minBuffers || s.Buffers > maxBuffers:
		return fmt.Errorf("the number of buffers must be from %d to %d", minBuffers, maxBuffers)
	case s.Wait != "" && s.Wait != Spin && s.Wait != Block:
		return fmt.Errorf("%q is no way to wait; use spin or block", s.Wait)
	case s.kind.traits.Live && (s.Loop || s.Realtime):
		return errors.New("loop and realtime are for files, not for a device")
	case !s.kind.traits.HasControls && len(s.Controls) > 0:
		return errors.New("controls are for a device, not for a file or the demo")
	case !s.kind.traits.CanReconnect && s.Timeout != 0:
		return errors.New("a timeout is for a device, not for a file or the demo")
	case !s.kind.traits.Remote && (s.Password != "" || s.Transport != "" || s.Trusted != nil):
		return errors.New("a password, a transport and certificates are for a network camera")
	case !slices.Contains(selectableRoutes, s.Memory):
		return fmt.Errorf("%q is no route to ask for; use one of %v", s.Memory, selectableRoutes)
	case s.Allocate != nil && allocatesBuffers(s.Memory):
		return fmt.Errorf("the route %s allocates its own buffers", s.Memory)
	}

	// A side that is left to the source passes as 1.
	return pixfmt.CheckSize(cmp.Or(s.Width, 1), cmp.Or(s.Height, 1))
}

// openDevice opens the source and negotiates its mode.
func (s settings) openDevice(ctx context.Context) (device.Device, device.Mode, error) {
	dev, err := s.kind.open(ctx, s.Config)
	if err != nil {
		return nil, device.Mode{}, s.deviceError(err)
	}
	mode, err := dev.Configure(s.request)
	if err != nil {
		return nil, device.Mode{}, errors.Join(s.deviceError(err), dev.Close())
	}

	mode.Layout.Matrix = cmp.Or(s.matrix, mode.Layout.Matrix)
	mode.Layout.Range = cmp.Or(s.colorRange, mode.Layout.Range)
	if err := s.applySensor(&mode.Layout); err != nil {
		return nil, device.Mode{}, errors.Join(usererr.Input(err), dev.Close())
	}
	return dev, mode, nil
}

// applySensor adds the settings for a raw sensor to the layout that the source granted.
func (s settings) applySensor(layout *pixfmt.Layout) error {
	var errs []error
	for _, mistake := range sensor.Apply(s.Sensor, layout) {
		errs = append(errs, fmt.Errorf("sensor.%s: %w", mistake.Key, mistake.Err))
	}

	traits := s.kind.traits
	canExpose := traits.HasControls || (traits.SimulatesExposure && pixfmt.IsRaw(layout.Format))
	if s.Sensor.AutoExposure != nil && !canExpose {
		const message = "sensor.auto_exposure: needs a camera with controls, or the demo in a raw format; remove it"
		errs = append(errs, errors.New(message))
	}
	return errors.Join(errs...)
}

// deviceError marks an error of the device as transient, if the source can recover from one. It
// returns nil for nil.
func (s settings) deviceError(err error) error {
	if s.kind.traits.CanReconnect {
		return usererr.Transient(err)
	}
	return err
}
