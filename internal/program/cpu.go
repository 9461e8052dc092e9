package program

import "time"

func (p *Program) buildForCPU(options Options) error {
	p.workers = newWorkerPool()
	if err := p.buildStages(options.Stages); err != nil {
		return err
	}

	p.deferLastStep()
	p.outputMemory = p.output.Buffers[0].host
	return nil
}

func (p *Program) runOnCPU(slot int, readback *Readback, pixels *Pixels) error {
	p.firstInput().slot = slot
	for _, in := range p.inputs {
		in.useSlotOnCPU()
	}

	readbackConverts := readback != nil && len(readback.step.runs) > 0
	if p.outputMemory != nil {
		p.output.Buffers[0].host = p.outputMemory
		if readback != nil && !readbackConverts {
			// The last stage writes straight to the sinks' memory, which saves a copy.
			p.output.Buffers[0].host = pixels.Bytes
		}
	}

	p.timings = p.timings[:0]
	for i, s := range p.steps {
		if err := p.evaluateGate(i); err != nil {
			return err
		}
		if s.skipped {
			continue
		}
		if err := p.runTimed(s); err != nil {
			return err
		}
	}

	if err := p.runDeferredEarly(readback); err != nil {
		return err
	}

	readback.copyTensors(pixels)
	if !readbackConverts {
		return nil
	}
	readback.buffers[0].host = pixels.Bytes
	return p.runTimed(readback.step)
}

func (p *Program) runTimed(s *step) error {
	start := time.Now()
	err := s.run()
	p.timings = append(p.timings, Timing{Name: s.name, Time: time.Since(start)})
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
