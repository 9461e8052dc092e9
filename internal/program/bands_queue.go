package program

import (
	"cmp"
)

// returns tells whether a readback is just the first kernel's output.
func (b *bands) returns(r *Readback) bool {
	return b != nil && r != nil && len(r.step.launches) == 0 && r.buffers[0] == b.output
}

// queueBands downloads the output too, unless target is nil.
func (p *Program) queueBands(slot int, all []band, target []byte) error {
	r, b := p.replay, p.replay.bands
	up := b.up.Stream
	if len(all) == 1 {
		up = p.stream
	}
	send := func(i int) error {
		err := all[i].upload.queue(up, slot)
		if err == nil && i == len(all)-1 {
			err = p.mark(up, r.marks[0])
		}
		if err == nil && up != p.stream {
			err = up.Record(all[i].arrived)
		}
		return named(uploadName, err)
	}
	err := cmp.Or(named(uploadName, p.mark(up, r.start)), send(0))
	for i := 0; i < len(all) && err == nil; i++ {
		// The bus must not wait for the calls in between.
		if i+1 < len(all) {
			err = send(i + 1)
		}
		err = cmp.Or(err, p.queueBand(&all[i], up != p.stream, target))
	}
	return err
}

func (p *Program) queueBand(b *band, waits bool, target []byte) (err error) {
	if waits {
		err = p.stream.WaitFor(b.arrived)
	}
	if err = cmp.Or(err, b.kernel(p.stream)); err != nil || target == nil {
		return named(p.steps[0].name, err)
	}
	down, source := p.replay.bands.down, p.replay.bands.output.device+uint64(b.first)
	if err = p.stream.Record(b.made); err == nil {
		err = down.WaitFor(b.made)
	}
	if err == nil {
		err = down.Download(target[b.first:b.end], source)
	}
	return named(downloadName, err)
}

// wait is for after the frame's own stream has ended, which has waited for the
// uploads unless it failed.
func (b *bands) wait(downloaded, failed bool) (err error) {
	if b != nil && failed {
		err = b.up.waiter.Wait()
	}
	if b != nil && (downloaded || failed) {
		err = cmp.Or(err, b.down.waiter.Wait())
	}
	return err
}
