package source

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"io"
	"os"

	"go.uber.org/zap"

	"github.com/zerocam/zerocam/internal/camera/network/coded"
	"github.com/zerocam/zerocam/internal/camera/nvdec"
	"github.com/zerocam/zerocam/internal/sys/ffmpeg"
)

// listDescriptor is where ffmpeg finds the second of its ExtraFiles.
const listDescriptor = 4

var errMissingFrame = errors.New("an earlier frame is missing")

// gpuVideoReader implements [GPUReader]. ffmpeg only takes the compressed frames out of their container, and NVDEC
// decodes them. The embedded videoReader looks after that process, and explains its end.
type gpuVideoReader struct {
	*videoReader
	decoder *nvdec.Decoder // the file owns it
	pass    gpuPass
	// stopErr is kept for the next Rewind.
	stopErr error
}

// gpuPass is the state of one run of ffmpeg.
type gpuPass struct {
	list    *os.File
	packets *ffmpeg.PacketReader
	parser  *coded.Parser
	// next was read, and has not been given to the decoder.
	next *coded.Unit
	// end says why no more units can be read.
	end error

	// inSeries is set from a key frame up to a gap.
	inSeries bool
	// dropped counts the frames since the last good one.
	dropped  uint64
	hasFault bool
}

func (r *gpuVideoReader) Rewind(ctx context.Context) error {
	r.Stop()
	if r.stopErr != nil {
		return r.stopErr
	}
	list, listInput, err := os.Pipe()
	if err != nil {
		return err
	}

	args := ffmpeg.CopyArguments(videoStream, r.probe.packetFilter(), listDescriptor)
	startErr := r.start(ctx, append([]string{"-hide_banner"}, args...), listInput)
	// The list ends only once ffmpeg is its last writer.
	closeErr := listInput.Close()
	r.pass.list = list
	if err := errors.Join(startErr, closeErr); err != nil {
		return err
	}

	r.pass.packets = ffmpeg.NewPacketReader(list, r.process.stdout)
	r.pass.parser = coded.NewParser(gpuCodecs[r.probe.codec])
	return nil
}

func (r *gpuVideoReader) Peek() (Stamp, error) {
	if r.endErr != nil || r.hasStamp {
		return r.stamp, r.endErr
	}
	unit, err := r.nextShown()
	if err != nil {
		r.endErr = err
		return Stamp{}, err
	}

	r.stamp = r.stampOf(ffmpeg.Timestamp{Time: unit.Time, Known: !unit.LacksTime})
	// An intact file can begin with frames that depend on some that it lacks. Players leave those out.
	if r.nextFrame > 0 || r.pass.hasFault {
		r.stamp.Lost = r.pass.dropped
		r.stamp.Damaged = r.pass.dropped
	}
	r.pass.dropped = 0
	r.hasStamp = true
	return r.stamp, nil
}

// nextShown waits until the decoder has a frame that is to be shown.
func (r *gpuVideoReader) nextShown() (*coded.Unit, error) {
	for {
		unit, err := r.decoder.Next(r.take)
		r.pass.dropped += r.decoder.TakeFailed()
		switch {
		case err == nil && !unit.IsHidden:
			return unit, nil
		case err == nil:
			err = r.decoder.Skip()
		case errors.Is(err, nvdec.ErrDamaged):
			r.noteDamage(err)
			err = r.endSeries()
		case errors.Is(err, io.EOF) && r.pass.end != nil:
			return nil, r.explainEnd()
		case errors.Is(err, io.EOF):
			err = r.endSeries()
		}

		if nvdec.IsUnavailable(err) {
			return nil, r.input.file.errorf("frame %d: %w; set memory: pinned, so that ffmpeg decodes it", r.nextFrame, err)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", r.input.file.Name(), err)
		}
	}
}

func (r *gpuVideoReader) endSeries() error {
	key, err := r.decoder.EndSeries()
	if key != nil {
		r.pass.next = key
	}
	r.pass.inSeries = false
	r.pass.dropped += r.decoder.TakeFailed()
	return err
}

// take returns the next unit of the series, or nil at its end. A new series begins at the next key frame.
func (r *gpuVideoReader) take() *coded.Unit {
	p := &r.pass
	for p.next != nil || r.readUnit() {
		unit := p.next
		if p.inSeries && (unit.Damage != nil || unit.AfterGap) {
			return nil
		}

		p.next = nil
		switch {
		case p.inSeries || unit.CanBegin():
			p.inSeries = true
			return unit
		case unit.Damage != nil:
			r.noteDamage(unit.Damage)
		default:
			r.warnOnce(errMissingFrame)
		}
		p.dropped++
	}
	return nil
}

// readUnit sets pass.next, or else pass.end and returns false.
func (r *gpuVideoReader) readUnit() bool {
	p := &r.pass
	for p.end == nil {
		r.watchdog.beginWait()
		packet, err := p.packets.Next()
		r.watchdog.endWait()
		if err != nil {
			p.end = err
			break
		}

		// The parser keeps parameter sets, and the packet's memory is used again.
		unit := p.parser.ParseBytes(bytes.Clone(packet.Data))
		unit.Time = packet.Timestamp.Time
		unit.LacksTime = !packet.Timestamp.Known
		unit.IsHidden = packet.IsHidden
		size := image.Pt(unit.Picture.Width, unit.Picture.Height)
		switch {
		case errors.Is(unit.Damage, coded.ErrNoSlice) && !isWiped(packet.Data):
			// The packet holds only parameter sets or messages.
		case unit.Damage == nil && size != r.decoder.StoredSize():
			p.end = sizeChange{to: size}
		default:
			p.next = unit
			return true
		}
	}
	return false
}

// isWiped reports whether a packet's NAL units have been overwritten with zeros, so that only start codes are left.
func isWiped(packet []byte) bool {
	return len(packet) > 0 && len(bytes.Trim(packet, "\x00\x01")) == 0
}

// sizeChange ends a pass at a frame of another size.
type sizeChange struct {
	to image.Point
}

func (c sizeChange) Error() string {
	return fmt.Sprint("the size changes to ", c.to)
}

// explainEnd is called after the last frame. It returns io.EOF if the video has ended normally.
func (r *gpuVideoReader) explainEnd() error {
	end := r.pass.end
	if errors.Is(end, io.EOF) || errors.Is(end, io.ErrUnexpectedEOF) {
		return r.finish(errors.Is(end, io.ErrUnexpectedEOF))
	}

	r.videoReader.Stop()
	if change, ok := errors.AsType[sizeChange](end); ok {
		return r.input.file.sizeChangeError(r.nextFrame, r.decoder.StoredSize(), change.to)
	}
	return r.input.file.errorf("%w; check that the file plays", end)
}

// noteDamage has the video end as one in which ffmpeg has found damage.
func (r *gpuVideoReader) noteDamage(cause error) {
	r.warnOnce(cause)
	if r.damage == nil {
		r.damage = cause
	}
}

func (r *gpuVideoReader) warnOnce(cause error) {
	if r.pass.hasFault {
		return
	}
	r.pass.hasFault = true
	r.input.file.log.Warn("dropping frames up to the next key frame; with memory: pinned, ffmpeg would hide the damage",
		zap.Int64("frame", r.nextFrame),
		zap.Error(cause))
}

func (*gpuVideoReader) Read([][]byte) error {
	return ErrOnGPU
}

func (r *gpuVideoReader) ReadToGPU(address uint64) error {
	if err := r.takeStamp(); err != nil {
		return err
	}
	return r.decoder.CopyTo(address)
}

func (r *gpuVideoReader) Skip() error {
	if err := r.takeStamp(); err != nil {
		return err
	}
	return r.decoder.Skip()
}

// takeStamp waits for the next frame, which the caller must then copy or skip.
func (r *gpuVideoReader) takeStamp() error {
	if _, err := r.Peek(); err != nil {
		return err
	}
	r.hasStamp = false
	r.nextFrame++
	return nil
}

func (r *gpuVideoReader) Stop() {
	r.videoReader.Stop()
	if r.pass.list == nil {
		return
	}
	r.stopErr = errors.Join(r.endSeries(), r.pass.list.Close())
	r.pass = gpuPass{}
}
