package group

import (
	"fmt"

	"go.uber.org/zap"
)

// checkFilesInStep warns if the ready group's frames are from files, and may show different instants although
// their times agree. The caller holds the grouper's lock.
func (s *Stream) checkFilesInStep() {
	if !s.byPosition || s.warnedOfFiles {
		return
	}
	for other := 1; other < len(s.Sources); other++ {
		if err := s.compareFiles(0, other); err != nil {
			s.warnedOfFiles = true
			s.log.Warn("the rig's groups may mix instants", zap.Error(err))
			return
		}
	}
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
		const format = "the files of its cameras %s and %s do not start again together; give files that loop one length"
		return fmt.Errorf(format, nameA, nameB)
	}

	// Pictures have no timestamps, so one that is missing shifts all the later ones.
	infoA := &s.Sources[a].Info
	infoB := &s.Sources[b].Info
	arePictures := playbackA.Name != "" && playbackB.Name != ""
	countsAreKnown := infoA.Frames != 0 && infoB.Frames != 0
	if arePictures && countsAreKnown && infoA.FPS == infoB.FPS && infoA.Frames != infoB.Frames {
		const format = "its camera %s has %d pictures and %s has %d; " +
			"they are paired in order, so remove those without a partner"
		return fmt.Errorf(format, nameA, infoA.Frames, nameB, infoB.Frames)
	}
	return nil
}
