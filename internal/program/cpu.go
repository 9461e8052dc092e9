package program

import "time"

func (p *Program) runOnCPU(slot int, r *Readback, pixels *Pixels) error {
	for i, buffer := range p.slots[slot] {
		p.input.Buffers[i].host = buffer.Bytes()
	}
	converts := r != nil && len(r.step.runs) > 0
	if p.ownOutput != nil {
		p.output.Buffers[0].host = p.ownOutput
		if r != nil && !converts {
			// The last stage writes straight to the sinks' memory.
			p.output.Buffers[0].host = pixels.Bytes
		}
	}
	p.timings = p.timings[:0]
	for i, s := range p.steps {
		err := p.decide(i)
		if err == nil && !s.skipped {
			err = p.runTimed(s)
		}
		if err != nil {
			return err
		}
	}
	if !converts {
		return nil
	}
	r.buffers[0].host = pixels.Bytes
	return p.runTimed(r.step)
}

func (p *Program) runTimed(s *step) error {
	start := time.Now()
	err := s.run()
	p.timings = append(p.timings, Timing{s.name, time.Since(start)})
	return err
}

func (s *step) run() error {
	for _, run := range s.runs {
		if err := run(); err != nil {
			return stageError(s.name, err)
		}
	}
	return nil
}
