package program

import "github.com/zerocam/zerocam/internal/sys/cuda"

// A raw frame is measured before any stage reads it, at places that are spread over all its rows. If that
// waited for the upload, no kernel could run in bands. So the measuring kernels fetch their few pixels
// across the bus, from the camera's own buffer, while the upload is under way.

// MeasuresOnly declares that the stage's kernels read only a few pixels of the camera's frame, and
// neither make an image nor report detections. They may then run before the frame has been uploaded.
func (b *Builder) MeasuresOnly() {
	b.step.measuresOnly = true
}

// measurement is the work of a first step that runs during the upload.
type measurement struct {
	// bySlot holds the kernels for each slot of the camera's ring.
	bySlot [][]queueFunc
	done   *cuda.Event
}

// firstImageStep returns the index of the step whose first kernel may run in bands.
func (p *Program) firstImageStep() int {
	if len(p.steps) > 0 && p.steps[0].measuresOnly {
		return 1
	}
	return 0
}

// takeMeasurement takes the kernels out of the first step, and prepares them to read across the bus.
func (p *Program) takeMeasurement() (*measurement, error) {
	in := p.firstInput()
	m := new(measurement)
	for slot := range in.slots {
		kernels, err := in.prepareAcrossBus(slot, p.steps[0].launches)
		if err != nil {
			return nil, err
		}
		m.bySlot = append(m.bySlot, kernels)
	}
	p.steps[0].launches = nil

	var err error
	m.done, err = p.gpu.NewSignal()
	return m, err
}

// prepareAcrossBus prepares kernels to read the frame in a slot, and not its uploaded copy.
func (in *input) prepareAcrossBus(slot int, launches []launch) ([]queueFunc, error) {
	for i, buffer := range in.image.Buffers {
		uploaded := buffer.device
		buffer.device = in.slots[slot][i].BusAddress()
		defer func() { buffer.device = uploaded }()
	}

	var kernels []queueFunc
	for _, l := range launches {
		kernel, err := l.prepare()
		if err != nil {
			return nil, err
		}
		kernels = append(kernels, kernel)
	}
	return kernels, nil
}

// queueMeasurement queues the measurement, if there is one, and makes the frame's stream wait for it.
// It borrows the stream of the downloads, which cannot begin before it has ended.
func (p *Program) queueMeasurement(slot int) error {
	m := p.replay.bands.measurement
	if m == nil {
		return nil
	}

	stream := p.replay.bands.download.Stream
	for _, kernel := range m.bySlot[slot] {
		if err := kernel(stream); err != nil {
			return err
		}
	}
	if err := stream.Record(m.done); err != nil {
		return err
	}
	return p.stream.WaitFor(m.done)
}
