package pipeline

import (
	"cmp"
	"context"
	"errors"
	"io"

	"go.uber.org/zap"

	"github.com/zerocam/zerocam/dmabuf"
	"github.com/zerocam/zerocam/internal/camera"
	"github.com/zerocam/zerocam/internal/camera/group"
	"github.com/zerocam/zerocam/internal/program"
	"github.com/zerocam/zerocam/internal/stage/develop"
	"github.com/zerocam/zerocam/internal/sys/clock"
)

// This file has the two ends of the way from a rig's cameras to the rig. Both are a [frameRunner].

// openRigRunner builds a rig's stages for its open cameras. It holds nothing if it fails.
func openRigRunner(config *cameraConfig, state *cameraState, log *zap.Logger) (*frameRunner, error) {
	stream, err := config.team.grouper.Open(log)
	if err != nil {
		return nil, err
	}
	source := newRigSource(stream, config.team.rig.Cameras)
	r := newFrameRunner(config, state, source, rigInfo(stream))
	r.rig = source

	options := program.Options{Stages: config.Stages}
	for i, cam := range stream.Sources {
		options.Rig = append(options.Rig, program.RigCamera{
			Name:   source.names[i],
			Layout: cam.Info.Layout,
			Slots:  cam.Slots,
		})
		options.Stages = develop.NewRigMeter(i, cam.Info.Layout, log).Before(options.Stages)
	}
	if err := r.buildProgram(options, log); err != nil {
		return nil, errors.Join(err, r.close())
	}

	source.program = r.program
	stream.StartUpload = r.program.StartUpload
	if r.info.Live {
		stream.BeforeGroup(r.program.DryRun)
	}
	log.Info("rig ready", zap.Strings("cameras", source.names), zap.Duration("tolerance", stream.Tolerance()))
	return r, nil
}

// rigInfo describes a rig as one camera. Its frames are those of its first camera, and come at the rate
// of its slowest.
func rigInfo(stream *group.Stream) camera.Info {
	first := stream.Sources[0].Info
	slowest := stream.Sources[stream.Slowest()].Info
	info := camera.Info{
		Layout:       first.Layout,
		NativeLayout: first.Layout,
		Route:        first.Route,
		FPS:          slowest.FPS,
		Live:         first.Live,
		Frames:       slowest.Frames,
	}

	for _, source := range stream.Sources {
		cam := source.Info
		info.Triggered = info.Triggered || cam.Triggered
		if cam.Frames != 0 {
			info.Frames = min(cmp.Or(info.Frames, cam.Frames), cam.Frames)
		}
		if cam.Route == dmabuf.Copy {
			info.Route = dmabuf.Copy
		}
	}
	return info
}

// rigSource is the [frameSource] of a rig. Each of its frames stands for a group.
type rigSource struct {
	stream  *group.Stream
	names   []string
	program *program.Program

	// These describe the present group.
	frame   *camera.Frame
	group   *group.Group
	grouped []GroupedFrame
	// nextSequence is the number of the next group, if no frame is dropped before it.
	nextSequence uint64
}

func newRigSource(stream *group.Stream, names []string) *rigSource {
	return &rigSource{
		stream:  stream,
		names:   names,
		frame:   camera.NewFrame(stream.Release),
		grouped: make([]GroupedFrame, len(names)),
	}
}

// Next waits for a group, and points the program at its frames.
func (s *rigSource) Next(ctx context.Context) (*camera.Frame, error) {
	began := clock.Now()
	found, err := s.stream.Next(ctx)
	if err != nil {
		return nil, err
	}

	s.group = found
	for i, frame := range found.Frames {
		s.program.SetSlot(i, frame.Slot, frame.Uploading)
		s.grouped[i] = GroupedFrame{
			Camera:       s.names[i],
			Sequence:     frame.Sequence,
			CaptureNanos: cmp.Or(frame.Captured, frame.Dequeued),
			Playback:     frame.Playback,
		}
	}

	s.describeGroup()
	if !s.stream.Sources[0].Info.Live {
		// A file is read ahead. The time that its frames have waited for the rig is not processing time.
		s.frame.Dequeued = max(s.frame.Dequeued, began)
	}
	return s.frame, nil
}

// describeGroup fills in the frame that stands for the group. It was captured with the group's earliest
// frame, and dequeued with its last.
func (s *rigSource) describeGroup() {
	first := &s.group.Frames[0]
	f := s.frame
	f.Slot = first.Slot
	f.Playback = first.Playback
	f.Captured = first.Captured
	f.Dequeued = 0
	f.Copied = 0
	for _, frame := range s.group.Frames {
		// An implausible timestamp is 0, which then holds for the group too.
		f.Captured = min(f.Captured, frame.Captured)
		f.Dequeued = max(f.Dequeued, frame.Dequeued)
		f.Copied += frame.Copied
		f.Playback.Last = f.Playback.Last || frame.Playback.Last
	}

	f.Lost = s.group.Missed
	f.Sequence = s.nextSequence + s.group.Dropped
	s.nextSequence = f.Sequence + 1
}

// frames returns the frames of the present group. It may be called on nil.
func (s *rigSource) frames() []GroupedFrame {
	if s == nil {
		return nil
	}
	return s.grouped
}

// completeResult adds what only a rig's result has. It may be called on nil.
func (s *rigSource) completeResult(r *Result) {
	if s == nil {
		return
	}
	r.Skew = s.group.Skew
	r.Dropped = s.group.Dropped
}

func (s *rigSource) Unclaimed() (frames uint64, lost camera.Drops) {
	return s.stream.Unclaimed(), camera.Drops{}
}

// Stall returns nil, because a decoder that hangs is reported for its own camera.
func (s *rigSource) Stall() error {
	return nil
}

func (s *rigSource) Close() error {
	return s.stream.Close()
}

// joinRig tells the camera's rig that the camera is open.
func (r *frameRunner) joinRig() {
	r.camera.ShareStart(&r.config.team.start)
	r.config.member.Join(group.Source{
		Info:      r.info,
		Slots:     r.camera.Slots(),
		PlaysFile: r.camera.PlaysFile(),
		Origin:    r.camera.Origin(),
		Length:    r.camera.Length(),
	})
}

// offerToRig gives a frame to the camera's rig, if it is in one.
func (r *frameRunner) offerToRig(ctx context.Context, frame *camera.Frame) error {
	if r.config.member == nil {
		return nil
	}
	if r.info.Live {
		return r.config.member.Offer(ctx, frame)
	}

	// As in beginMessage, a file's wait is not processing time.
	began := clock.Now()
	err := r.config.member.Offer(ctx, frame)
	frame.Dequeued += clock.Now() - began
	return err
}

// feedRig keeps a camera that has reached its limit of results open, until its rig has reached that too.
func (r *frameRunner) feedRig(ctx context.Context) error {
	for r.config.member != nil && r.config.member.IsWanted() {
		frame, err := r.camera.Next(ctx)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}

		offerErr := r.offerToRig(ctx, frame)
		if err := cmp.Or(offerErr, frame.Release()); err != nil {
			return err
		}
	}
	return nil
}
