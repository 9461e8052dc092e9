package nvdec

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/zerocam/zerocam/internal/camera/network/coded"
	"github.com/zerocam/zerocam/internal/sys/cuda"
	"github.com/zerocam/zerocam/internal/sys/nvcuvid"
)

// spareSurfaces are added to those that the parser needs. It takes the surfaces in turn, so it then leaves a
// picture alone for a while after it has shown it.
const spareSurfaces = 2

var (
	errEngineReport = fmt.Errorf("%w: its slices are incomplete or invalid", ErrDamaged)
	errNoPicture    = fmt.Errorf("%w: its headers are invalid", ErrDamaged)
	errTwoPictures  = fmt.Errorf("%w: it holds two pictures", ErrDamaged)
	errSurfaceInUse = fmt.Errorf("%w: it would overwrite a frame that has not been shown", ErrDamaged)
)

// series is the state from a key frame up to a gap. The zero value has not begun.
type series struct {
	// parser is new for each series, so it knows no frame of an earlier one.
	parser *nvcuvid.Parser
	// units counts the units that the parser was given, and checked those that are known to be intact.
	units   int
	checked int
	// nextKey is a key frame that waits until the frames before it have come out.
	nextKey *coded.Unit
	// end is set once no more units are to be taken. Next returns it after the remaining frames.
	end error

	// These describe the key frame with which the series has begun.
	refreshFrames int
	firstOrder    int
	// mayLead is set while frames can come that depend on those from before that key frame.
	mayLead bool

	// parsed is the picture of the unit that is being parsed, if hasParsed is set.
	parsed    picture
	hasParsed bool
	// displayed holds the surfaces whose pictures the parser has shown while it parsed that unit.
	displayed []int
}

// feed takes one step towards the next frame. No picture is ready when it is called, so the parser is free to
// use their surfaces.
func (d *Decoder) feed(take func() *coded.Unit) error {
	s := &d.series
	if key := s.nextKey; key != nil {
		s.nextKey = nil
		return d.decode(key)
	}

	unit := take()
	switch {
	case unit == nil:
		d.endWith(io.EOF)
	case unit.IsKey:
		// All earlier frames are shown before a key frame. And it can bring a format that needs a new engine.
		d.order.flush()
		s.nextKey = unit
	default:
		return d.decode(unit)
	}
	return nil
}

// endWith lets the remaining pictures come out before the error.
func (d *Decoder) endWith(err error) {
	d.order.flush()
	d.series.end = err
}

// decode queues a unit on the engine.
func (d *Decoder) decode(unit *coded.Unit) error {
	s := &d.series
	s.parsed = picture{unit: unit, number: s.units}
	s.hasParsed = false
	s.displayed = s.displayed[:0]
	s.units++

	var err error
	if unit.IsKey {
		d.order.depth = max(d.order.depth, d.depthFor(unit))
		// Making an engine has to wait for the graph captures of other cameras, which is no hang.
		err = d.gpu.DoUnwatched(d.parse)
	} else {
		err = d.gpu.Do(d.parse)
	}

	switch {
	case err != nil:
		d.failed++
	case s.isIncomplete():
		d.failed++
	case !s.hasParsed:
		d.failed++
		err = errNoPicture
	default:
		d.order.add(s.parsed)
	}
	for _, surface := range s.displayed {
		d.order.releaseUpTo(surface)
	}

	if errors.Is(err, ErrDamaged) {
		d.endWith(err)
		return nil
	}
	return err
}

// depthFor returns how many frames to hold back from a key frame on, at least.
func (d *Decoder) depthFor(key *coded.Unit) int {
	if key.ReorderFrames == coded.UnknownReorder && d.options.KeepAll {
		return coded.MaxReorderFrames
	}
	return key.ReorderFrames
}

func (d *Decoder) parse() error {
	s := &d.series
	unit := s.parsed.unit
	if s.parser == nil {
		var err error
		s.parser, err = nvcuvid.NewParser(codecs[d.options.Codec], (*handler)(d))
		if err != nil {
			return err
		}
		s.refreshFrames = unit.RefreshFrames
		s.mayLead = !unit.IsIDR
	}
	return s.parser.Parse(unit.Data)
}

// isIncomplete reports whether the parsed unit depends on frames from before the series. The parser may give no
// picture for such a unit.
func (s *series) isIncomplete() bool {
	if s.parsed.number == 0 {
		s.firstOrder = s.parsed.order
		return s.refreshFrames > 0
	}

	if s.parsed.unit.IsKey || (s.hasParsed && s.parsed.order > s.firstOrder) {
		s.mayLead = false
	}
	if s.parsed.unit.IsIDR {
		s.refreshFrames = 0
	}
	return s.mayLead || s.parsed.number < s.refreshFrames
}

// handler implements [nvcuvid.Handler].
type handler Decoder

func (h *handler) OnSequence(format nvcuvid.Format) (surfaces int, err error) {
	if format.Visible.Size() != h.size {
		return 0, Unsupported(fmt.Errorf("it takes the size for %v, and not for %v", format.Visible.Size(), h.size))
	}
	format.Surfaces += spareSurfaces
	if h.engine != nil && format == h.format {
		return format.Surfaces, nil
	}
	if h.order.len() > 0 {
		return 0, errSurfaceInUse
	}

	return format.Surfaces, h.replaceEngine(format)
}

func (h *handler) replaceEngine(format nvcuvid.Format) error {
	engineLock.Lock()
	defer engineLock.Unlock()

	return h.gpu.DoOutsideCaptures(func() error {
		closeErr := h.engine.Close()
		var err error
		h.engine, err = nvcuvid.NewDecoder(h.options.GPU, format)
		h.format = format
		return errors.Join(closeErr, err)
	})
}

func (h *handler) OnPicture(parsed nvcuvid.Picture) error {
	s := &h.series
	if h.engine == nil {
		return errNoPicture
	}
	if s.hasParsed {
		return errTwoPictures
	}
	if _, isInUse := h.order.find(func(p picture) bool { return p.surface == parsed.Surface }); isInUse {
		return errSurfaceInUse
	}

	s.hasParsed = true
	s.parsed.surface = parsed.Surface
	s.parsed.order = parsed.Order
	// A picture that was shown earlier in this call may have had the same surface.
	s.displayed = slices.DeleteFunc(s.displayed, func(surface int) bool { return surface == parsed.Surface })

	err := h.engine.Decode(parsed)
	if err != nil && !cuda.IsFatal(err) {
		// The library refuses a picture whose parameters are invalid.
		return fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	return err
}

func (h *handler) OnDisplay(surface int) {
	h.series.displayed = append(h.series.displayed, surface)
}

// mapNext maps the next ready frame that is intact, and returns its unit. It returns nil if there is none.
func (d *Decoder) mapNext() (*coded.Unit, error) {
	for len(d.order.ready) > 0 {
		next := d.order.ready[0]
		if err := d.gpu.Do(d.mapFirst); err != nil {
			return nil, err
		}
		if d.isMapped {
			return next.unit, nil
		}
	}
	return nil, nil
}

// mapFirst removes the first ready picture, and leaves it mapped if it is to be shown.
func (d *Decoder) mapFirst() error {
	first := d.order.ready[0]
	var err error
	d.frame, err = d.engine.Map(first.surface, d.output.stream)
	if err != nil {
		return err
	}
	d.isMapped = true

	damaged, isDamaged, err := d.findDamageUpTo(first.number)
	if err != nil {
		return err
	}
	if isDamaged {
		d.failed += uint64(d.order.removeFrom(damaged))
		d.endWith(errEngineReport)
		return d.discard()
	}

	d.order.removeFirst()
	if first.isLate {
		d.failed++
		return d.discard()
	}
	return nil
}

// findDamageUpTo returns the number of the first damaged picture, among a mapped one and those that were decoded
// before it. It can depend on any of them, also on those that are shown after it.
func (d *Decoder) findDamageUpTo(last int) (number int, found bool, err error) {
	s := &d.series
	for ; s.checked <= last; s.checked++ {
		p, exists := d.order.find(func(p picture) bool { return p.number == s.checked })
		if !exists {
			continue
		}
		status, err := d.finalStatus(p.surface)
		if err != nil || status == nvcuvid.Damaged {
			return p.number, true, err
		}
	}
	return 0, false, nil
}

// finalStatus allows for a library whose Map leaves the waiting to the stream.
func (d *Decoder) finalStatus(surface int) (nvcuvid.Status, error) {
	status, err := d.engine.Status(surface)
	if err != nil || status != nvcuvid.InProgress {
		return status, err
	}
	if err := d.output.wait(); err != nil {
		return status, err
	}
	return d.engine.Status(surface)
}
