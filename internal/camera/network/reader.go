package network

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"go.uber.org/zap"

	"github.com/zerocam/zerocam/internal/camera/device"
	"github.com/zerocam/zerocam/internal/camera/network/coded"
	"github.com/zerocam/zerocam/internal/camera/virtual/source"
	"github.com/zerocam/zerocam/internal/sys/clock"
)

var errEarlierFrameLost = errors.New("an earlier frame was lost")

// frames turns the units of one codec into what goes into the ring.
type frames interface {
	// next waits for a frame, and returns its unit. One call of read or skip follows.
	next(context.Context) (*coded.Unit, error)
	read(buffer []byte) error
	skip() error
	// waiting returns the number of units that a decoder holds. Any goroutine may call it.
	waiting() int
	// stop ends any decoder.
	stop()
}

// reader implements [source.GPUReader] and [source.Monitor].
type reader struct {
	camera *camera
	frames frames
	// history is nil unless the stream can be stored as it is.
	history *coded.History

	ctx      context.Context
	clock    captureClock
	stamp    source.Stamp // of the next frame, if hasStamp is set
	hasStamp bool

	// mu guards the fields below.
	mu sync.Mutex
	// These count the frames since the last good one.
	lost    uint64
	damaged uint64
	// damage is the first cause of those losses.
	damage    error
	hasWarned bool
}

// HistoryOf returns the latest compressed frames of the camera that has this monitor. It returns nil for any
// source other than a network camera whose stream browsers can play.
func HistoryOf(monitor source.Monitor) *coded.History {
	if r, ok := monitor.(*reader); ok {
		return r.history
	}
	return nil
}

// Rewind goes to the newest key frame that has come. The frames before it came before anyone wanted them, so
// they are not counted.
func (r *reader) Rewind(ctx context.Context) error {
	r.Stop()
	r.ctx = ctx
	r.hasStamp = false
	r.camera.session.Units.SkipToNewestKey()
	return nil
}

func (r *reader) Peek() (source.Stamp, error) {
	if r.hasStamp {
		return r.stamp, nil
	}
	unit, err := r.frames.next(r.ctx)
	if err != nil {
		return source.Stamp{}, err
	}

	r.stamp = source.Stamp{Captured: r.clock.captureTime(unit, clock.Now())}
	r.history.MarkDecoded(unit, r.stamp.Captured)
	if r.camera.session.Codec == coded.MJPEG {
		r.stamp.Bytes = len(unit.Data)
	}
	r.hasStamp = true

	r.mu.Lock()
	defer r.mu.Unlock()
	r.stamp.Lost = r.lost + r.damaged
	r.stamp.Damaged = r.damaged
	r.lost = 0
	r.damaged = 0
	r.damage = nil
	return r.stamp, nil
}

func (r *reader) Read(buffers [][]byte) error {
	if err := r.takeStamp(); err != nil {
		return err
	}
	return r.frames.read(buffers[0])
}

func (r *reader) Skip() error {
	if err := r.takeStamp(); err != nil {
		return err
	}
	return r.frames.skip()
}

// takeStamp waits for the next frame, which the caller must then read or skip.
func (r *reader) takeStamp() error {
	_, err := r.Peek()
	r.hasStamp = false
	return err
}

// checkRead counts a frame whose pixels did not come.
func (r *reader) checkRead(err error) error {
	if err == nil {
		return nil
	}
	r.countDamaged(1, nil)
	return r.named(err)
}

func (r *reader) named(err error) error {
	return fmt.Errorf("%s: %w", r.camera.options.Address, err)
}

func (r *reader) Stop() {
	r.frames.stop()
}

// takeKeyFrame returns the next unit with which decoding can begin, and counts those before it.
func (r *reader) takeKeyFrame(ctx context.Context) (*coded.Unit, error) {
	for {
		unit, err := r.camera.session.Units.Take(ctx)
		if err != nil {
			return nil, err
		}
		r.countLost(unit)

		switch {
		case unit.Damage != nil:
			r.countDamaged(1, unit.Damage)
		case !unit.IsKey:
			r.countDamaged(1, errEarlierFrameLost)
		case unit.Picture != r.camera.first.Picture:
			// The ring and the stages are built for one layout, so the camera has to be opened again.
			r.camera.session.Units.PutBack(unit)
			return nil, fmt.Errorf("%s: its frames have changed from %s to %s",
				r.camera.options.Address, r.camera.first.Picture, unit.Picture)
		default:
			return unit, nil
		}
	}
}

// countLost counts the lost frames that a unit reports. It clears them there, because the unit can be put back.
func (r *reader) countLost(unit *coded.Unit) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.lost += unit.Lost
	unit.Lost = 0
}

// countDamaged counts frames that have come and cannot be used. cause is nil if nothing is wrong with the stream.
func (r *reader) countDamaged(frames uint64, cause error) {
	r.mu.Lock()
	defer r.mu.Unlock()

	r.damaged += frames
	if r.damage == nil {
		r.damage = cause
	}
	if cause != nil && !r.hasWarned {
		r.hasWarned = true
		r.camera.options.Log.Warn("dropping a damaged frame, and those that depend on it", zap.Error(cause))
	}
}

// Backlog returns the frames that no stamp has reported.
func (r *reader) Backlog() device.Backlog {
	r.mu.Lock()
	defer r.mu.Unlock()
	return device.Backlog{
		Waiting: uint64(r.camera.session.Units.Len() + r.frames.waiting()),
		Lost:    r.lost,
		Damaged: r.damaged,
	}
}

// ExplainSilence says why no frame comes.
func (r *reader) ExplainSilence() string {
	r.mu.Lock()
	defer r.mu.Unlock()

	// A decoder that works can keep some frames when the camera falls silent.
	waiting := r.frames.waiting()
	isStuck := waiting > coded.MaxReorderFrames || (waiting > 0 && !r.camera.session.IsSilent())
	if r.damage == nil && isStuck && r.camera.gpuDecoder == nil {
		return "frames come, but ffmpeg decodes none; check the load of the CPU"
	}
	return r.camera.explainNoKeyFrame(r.damage)
}
