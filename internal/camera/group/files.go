package group

import "github.com/zerocam/zerocam/internal/usererr"

// checkFileLengths returns an error if the lengths of the cameras' files show that their frames would get out
// of step.
func (g *Grouper) checkFileLengths() error {
	for i, m := range g.members {
		for _, other := range g.members[i+1:] {
			if err := compareLengths(m, other); err != nil {
				return err
			}
		}
	}
	return nil
}

func compareLengths(a, b *Member) error {
	lengthA := a.source.Length
	lengthB := b.source.Length
	areComparable := lengthA.Frames != 0 && lengthB.Frames != 0 && a.source.Info.FPS == b.source.Info.FPS
	if !areComparable || lengthA.Frames == lengthB.Frames {
		return nil
	}

	// Pictures have no timestamps, so one that is missing shifts all the later ones.
	if lengthA.IsSequence && lengthB.IsSequence {
		const format = "its camera %s has %d pictures and %s has %d; " +
			"they are paired in order, so remove those without a partner"
		return usererr.Inputf(format, a.name, lengthA.Frames, b.name, lengthB.Frames)
	}
	if lengthA.Loops && lengthB.Loops {
		return unequalLoopsError(a, b)
	}
	return nil
}

// checkFilesInStep returns an error if the ready group's frames are from files, of which only some have started
// again. It finds the files whose lengths could not be compared beforehand. The caller holds the grouper's lock.
func (s *Stream) checkFilesInStep() error {
	first := &s.ready.Frames[0].Playback
	if !s.byPosition || !first.FromFile {
		return nil
	}
	for i := 1; i < len(s.ready.Frames); i++ {
		other := &s.ready.Frames[i].Playback
		if other.FromFile && other.Segment != first.Segment {
			return unequalLoopsError(s.grouper.members[0], s.grouper.members[i])
		}
	}
	return nil
}

func unequalLoopsError(a, b *Member) error {
	const format = "the files of its cameras %s and %s do not start again together, " +
		"so their frames would be out of step; loop only files of the same length"
	return usererr.Inputf(format, a.name, b.name)
}
