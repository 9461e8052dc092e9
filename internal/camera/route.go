package camera

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"go.uber.org/zap"
	"golang.org/x/sys/unix"

	"github.com/zerocam/zerocam/dmabuf"
	"github.com/zerocam/zerocam/internal/camera/device"
	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/framebuf"
	"github.com/zerocam/zerocam/internal/sys/cuda"
	"github.com/zerocam/zerocam/internal/usererr"
)

// selectableRoutes lists the routes that a Config may name.
var selectableRoutes = []dmabuf.Route{
	dmabuf.Auto,
	dmabuf.EGL,
	dmabuf.NVBuf,
	dmabuf.Mapped,
	dmabuf.Pinned,
	dmabuf.Copy,
	dmabuf.CPU,
}

// allocatesBuffers reports whether a route brings its own buffers.
func allocatesBuffers(route dmabuf.Route) bool {
	return route == dmabuf.Pinned || route == dmabuf.NVBuf
}

// routes lists the routes to try, in order.
func (s settings) routes() ([]dmabuf.Route, error) {
	if s.RequireZeroCopy && (s.Memory == dmabuf.Copy || s.Memory == dmabuf.CPU) {
		return nil, usererr.Inputf("zero copy is required, which rules out the route %s", s.Memory)
	}
	if s.Memory != dmabuf.Auto {
		return []dmabuf.Route{s.Memory}, nil
	}

	routes, err := framebuf.Routes(s.GPU)
	if err != nil {
		return nil, err
	}
	if s.RequireZeroCopy {
		routes = slices.DeleteFunc(routes, func(route dmabuf.Route) bool { return route == dmabuf.Copy })
	}
	if s.Allocate != nil {
		routes = slices.DeleteFunc(routes, allocatesBuffers)
	}
	return routes, nil
}

// chooseRoute builds the ring on the first of the routes that passes the self-check.
func (c *Camera) chooseRoute(ctx context.Context, routes []dmabuf.Route) error {
	withoutFrames, err := c.tryRoutes(ctx, routes)
	if err != nil || len(withoutFrames) == 0 {
		return err
	}

	// The camera itself may have been at fault until now, and must not end up on a worse route for
	// that. So those routes get a second try, which can be short, as the camera's delay is known.
	working := c.ring.route
	if err := c.freeRing(); err != nil {
		return err
	}
	usual := c.watchdog.firstFrameTimeout
	c.watchdog.firstFrameTimeout = min(usual, c.watchdog.firstFrameDelay+c.watchdog.timeout)
	_, err = c.tryRoutes(ctx, append(withoutFrames, working))
	c.watchdog.firstFrameTimeout = usual
	return err
}

// chooseStreamRoute is chooseRoute for uncompressed frames that are read from a pipe, which can be that of a
// network camera's decoder. That reading is a copy by the CPU, so the camera reports the route Copy for any
// memory that the GPU reads.
func (c *Camera) chooseStreamRoute(ctx context.Context, routes []dmabuf.Route) error {
	s := c.settings
	if s.RequireZeroCopy {
		return usererr.Inputf("%s: zero copy is required, but the CPU has to decode or copy each of its frames; "+
			"have it send MJPEG, or set zero_copy: prefer", s.PublicName())
	}
	if slices.Contains(routes, dmabuf.Pinned) {
		// The pipe is read straight into pinned memory, and the GPU needs no second copy.
		routes = []dmabuf.Route{dmabuf.Pinned}
	}
	if err := c.chooseRoute(ctx, routes); err != nil {
		return err
	}

	if c.ring.route != dmabuf.CPU {
		c.streamedBytes = pixfmt.FrameBytes(c.mode.Layout)
	}
	return nil
}

// tryRoutes stops at the first route that works. It returns the routes before that one on which the
// driver delivered no frames.
func (c *Camera) tryRoutes(ctx context.Context, routes []dmabuf.Route) (withoutFrames []dmabuf.Route, err error) {
	var reasons error
	for i, route := range routes {
		err := c.tryRoute(ctx, route)
		switch {
		case err == nil:
			return withoutFrames, nil
		case errors.Is(err, device.ErrGone) || errors.Is(err, unix.EBUSY):
			return nil, c.settings.deviceError(err)
		case ctx.Err() != nil || usererr.IsInput(err) || cuda.IsFatal(err):
			return nil, err
		case isStreamFailure(err):
			withoutFrames = append(withoutFrames, route)
		case usererr.IsTransient(err):
			// The camera lacks a signal or bandwidth, so no other route would do better.
			return nil, err
		}

		reasons = errors.Join(reasons, fmt.Errorf("route %s: %w", route, err))
		if i == len(routes)-1 {
			break
		}
		c.log.Info("passing over a route", zap.String("route", string(route)), zap.Error(err))
		if err := c.freeRing(); err != nil {
			return nil, errors.Join(reasons, err)
		}
	}

	// The error is transient if any of the reasons is.
	if len(routes) == 1 {
		return nil, reasons
	}
	if c.settings.RequireZeroCopy {
		return nil, fmt.Errorf("zero copy is required, and no such route works:\n%w", reasons)
	}
	return nil, fmt.Errorf("no route to the GPU works:\n%w", reasons)
}

// isStreamFailure reports whether an error of the device can mean that the driver is unable to fill a
// route's buffers. A driver need not refuse such buffers when they are queued. It can also refuse to
// start, fail the whole queue, mark each frame as damaged, or stay silent.
func isStreamFailure(err error) bool {
	causes := []error{errNoGoodFrame, unix.EIO, unix.EINVAL, unix.EFAULT}
	return usererr.IsTransient(err) && slices.ContainsFunc(causes, func(cause error) bool {
		return errors.Is(err, cause)
	})
}

// tryRoute builds the ring on a route, and runs the self-check.
func (c *Camera) tryRoute(ctx context.Context, route dmabuf.Route) error {
	if err := c.buildRing(route); err != nil {
		return err
	}
	if err := c.selfCheck(ctx); err != nil {
		return fmt.Errorf("self-check: %w", err)
	}
	return nil
}
