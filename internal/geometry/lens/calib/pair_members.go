package calib

import (
	"fmt"
	"slices"
	"strings"
)

// This file chooses the two cameras of a pair.

// member is one camera of a pair. modes holds its indexes in the source's cameras, one for each size.
type member struct {
	source *source
	modes  []int
}

func (m member) camera() camera {
	return m.source.cameras[m.modes[0]]
}

func (r *pairReader) chooseMembers() ([2]member, error) {
	var members [2]member
	withCameras := slices.DeleteFunc(slices.Clone(r.sources), func(s *source) bool { return len(s.cameras) == 0 })
	if len(withCameras) == 0 {
		return members, fmt.Errorf("%s: %w", r.sources[0].name, r.sources[0].noCameraError())
	}
	if len(withCameras) > len(members) {
		return members, fmt.Errorf("%s: each has a camera; give only the two that you use", r.name())
	}
	if len(withCameras) == 1 && r.options.Cameras == [2]string{} {
		return r.chooseDefaultMembers(withCameras[0])
	}

	for i, wanted := range r.options.Cameras {
		s := withCameras[i%len(withCameras)]
		modes, err := chooseCamera(s.cameras, wanted)
		if err != nil {
			// The key has another name here than for a single camera.
			return members, fmt.Errorf("%s: %s", s.name, strings.ReplaceAll(err.Error(), "`camera:`", "each of `cameras:`"))
		}
		members[i] = member{source: s, modes: modes}
	}
	return members, nil
}

func (r *pairReader) chooseDefaultMembers(s *source) ([2]member, error) {
	var members [2]member
	distinct := s.distinctCameras()
	switch {
	case s.pair != nil:
		return *s.pair, nil
	case len(distinct) > 1:
		return members, fmt.Errorf("%s: describes several cameras; set `cameras:` to the left and the right one of %s",
			s.name, listCameras(s.cameras))
	case r.options.Rectified:
		return [2]member{distinct[0], distinct[0]}, nil
	default:
		return members, fmt.Errorf("%s: describes only one camera; give the other one's file too, "+
			"or calibrate both with `zerocam calibrate --source LEFT --source RIGHT`", s.name)
	}
}

// distinctCameras returns each camera once, however many sizes it has.
func (s *source) distinctCameras() []member {
	var remaining []int
	for i := range s.cameras {
		remaining = append(remaining, i)
	}

	var members []member
	for len(remaining) > 0 {
		modes := slices.Clone(sameCamera(s.cameras, remaining))
		members = append(members, member{source: s, modes: modes})
		remaining = slices.DeleteFunc(remaining, func(index int) bool { return slices.Contains(modes, index) })
	}
	return members
}

// findPair returns the value of the field pair.
func (s *source) findPair() *[2]member {
	distinct := s.distinctCameras()
	indexOf := func(side string) int {
		return slices.IndexFunc(distinct, func(m member) bool {
			return m.camera().hasName(side) || m.camera().hasName(side[:1])
		})
	}

	left := indexOf("left")
	right := indexOf("right")
	switch {
	case left >= 0 && right >= 0:
		return &[2]member{distinct[left], distinct[right]}
	case len(distinct) == 2 && !s.noDefaultCamera:
		return (*[2]member)(distinct)
	default:
		return nil
	}
}

// sideOf returns which of the file's pair a camera is, or -1.
func (s *source) sideOf(index int) int {
	if s.pair == nil {
		return -1
	}
	return slices.IndexFunc(s.pair[:], func(m member) bool { return slices.Contains(m.modes, index) })
}
