package group

import "github.com/zerocam/zerocam/internal/usererr"

// checkFilesInStep returns an error if the ready group's frames are from files, and may show different instants
// although their times agree. The caller holds the grouper's lock.
func (s *Stream) checkFilesInStep() error {
	if !s.byPosition {
		return nil
	}
	for other := 1; other < len(s.Sources); other++ {
		if err := s.compareFiles(0, other); err != nil {
			return err
		}
	}
	return nil
}

// compareFiles takes the indexes of two cameras.
func (s *Stream) compareFiles(a, b int) error {
	nameA := s.grouper.members[a].name
	nameB := s.grouper.members[b].name
	playbackA := &s.ready.Frames[a].Playback
	playbackB := &s.ready.Frames[b].Playback
	if !playbackA.FromFile || !playbackB.FromFile {
		return nil
	}
	if playbackA.Segment != playbackB.Segment {
		const format = "the files of its cameras %s and %s do not start again together, " +
			"so their frames would be out of step; loop only files of the same length"
		return usererr.Inputf(format, nameA, nameB)
	}

	// Pictures have no timestamps, so one that is missing shifts all the later ones.
	infoA := &s.Sources[a].Info
	infoB := &s.Sources[b].Info
	arePictures := playbackA.Name != "" && playbackB.Name != ""
	countsAreKnown := infoA.Frames != 0 && infoB.Frames != 0
	if arePictures && countsAreKnown && infoA.FPS == infoB.FPS && infoA.Frames != infoB.Frames {
		const format = "its camera %s has %d pictures and %s has %d; " +
			"they are paired in order, so remove those without a partner"
		return usererr.Inputf(format, nameA, infoA.Frames, nameB, infoB.Frames)
	}
	return nil
}
