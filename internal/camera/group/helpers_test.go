package group

import (
	"context"
	"fmt"
	"testing"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/zerocam/zerocam/internal/camera"
	"github.com/zerocam/zerocam/internal/framebuf"
)

const ringSlots = 6

// simulation is a rig of cameras whose frames a test supplies. It runs on one goroutine.
type simulation struct {
	t       *testing.T
	grouper *Grouper
	stream  *Stream
	logs    *observer.ObservedLogs

	offered int
	// leased marks the slots of each camera that are not with its driver.
	leased [][ringSlots]bool
	// uploaded holds the sequence of each camera's frame that was uploaded last, and inSlot that of each slot.
	uploaded []uint64
	inSlot   [][ringSlots]uint64
	isBusy   bool
}

func liveAt(fps ...float64) []camera.Info {
	var infos []camera.Info
	for _, rate := range fps {
		infos = append(infos, camera.Info{FPS: rate, Live: true})
	}
	return infos
}

func newSimulation(t *testing.T, tolerance time.Duration, infos []camera.Info) *simulation {
	t.Helper()
	var names []string
	for i := range infos {
		names = append(names, fmt.Sprint("camera", i))
	}

	s := &simulation{
		t:        t,
		grouper:  New(names, tolerance),
		leased:   make([][ringSlots]bool, len(infos)),
		uploaded: make([]uint64, len(infos)),
		inSlot:   make([][ringSlots]uint64, len(infos)),
	}
	for i, info := range infos {
		s.grouper.Member(i).Join(Source{Info: info, Slots: make([][]*framebuf.Buffer, ringSlots)})
	}

	core, logs := observer.New(zap.WarnLevel)
	s.logs = logs

	var err error
	s.stream, err = s.grouper.Open(zap.New(core))
	s.must(err)
	s.stream.StartUpload = s.upload
	return s
}

func (s *simulation) must(err error) {
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *simulation) upload(index, slot int) error {
	if s.isBusy {
		s.t.Fatalf("camera %d is uploaded over the frame that the rig is reading", index)
	}
	s.uploaded[index] = s.inSlot[index][slot]
	return nil
}

// offer delivers a frame as a camera's goroutine does.
func (s *simulation) offer(index int, sequence uint64, captured time.Duration) {
	slot := s.freeSlot(index)
	s.leased[index][slot] = true
	s.inSlot[index][slot] = sequence
	s.offered++

	frame := camera.NewFrame(func() { s.leased[index][slot] = false })
	frame.Slot = slot
	frame.Sequence = sequence
	frame.Captured = int64(time.Hour + captured)
	s.must(s.grouper.Member(index).Offer(context.Background(), frame))
	s.must(frame.Release())
}

func (s *simulation) freeSlot(index int) int {
	for slot, isLeased := range s.leased[index] {
		if !isLeased {
			return slot
		}
	}
	s.t.Fatalf("the rig holds all the buffers of camera %d", index)
	return 0
}

// next releases the group that the rig has, and returns the next one or nil.
func (s *simulation) next() *Group {
	s.stream.Release()
	s.isBusy = false

	found, err := s.stream.tryNext(context.Background())
	s.must(err)
	if found == nil {
		return nil
	}

	s.isBusy = true
	for i, frame := range found.Frames {
		if !s.leased[i][frame.Slot] || s.inSlot[i][frame.Slot] != frame.Sequence {
			s.t.Fatalf("camera %d has its slot of %+v back", i, frame)
		}
		if frame.Uploading && s.uploaded[i] != frame.Sequence {
			s.t.Fatalf("of camera %d, frame %d is said to be uploaded, but %d is", i, frame.Sequence, s.uploaded[i])
		}
	}
	return found
}

// finish closes the stream, and checks that each frame has been counted and released.
func (s *simulation) finish(groups int) {
	drops := s.grouper.Drops()
	counted := groups*len(s.leased) + int(drops.Total()+s.stream.Unclaimed())
	s.must(s.stream.Close())

	if counted != s.offered {
		s.t.Fatalf("%d frames were offered, and %d are counted", s.offered, counted)
	}
	for i, slots := range s.leased {
		if slots != [ringSlots]bool{} {
			s.t.Fatalf("camera %d has not got all its slots back: %v", i, slots)
		}
	}
}

func sequencesOf(group *Group) []uint64 {
	if group == nil {
		return nil
	}
	var sequences []uint64
	for _, frame := range group.Frames {
		sequences = append(sequences, frame.Sequence)
	}
	return sequences
}
