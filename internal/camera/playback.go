package camera

import (
	"github.com/zerocam/zerocam/internal/camera/virtual"
	"github.com/zerocam/zerocam/internal/camera/virtual/source"
)

// Origin says when a recording's first frame was captured.
type Origin = source.Origin

// Length says how long a file is.
type Length = virtual.Length

// SharedStart is the instant at which several sources that play in real time begin.
type SharedStart = virtual.SharedStart

// playingDevice is a device that plays a file.
type playingDevice interface {
	StartAt(frame int64)
	Stall() error
	IsFile() bool
	Origin() Origin
	Length() Length
	ShareStart(*SharedStart)
}

// PlaysFile reports whether the frames have a Playback.
func (c *Camera) PlaysFile() bool {
	dev, ok := c.dev.(playingDevice)
	return ok && dev.IsFile()
}

// Origin is zero unless the source is a recording.
func (c *Camera) Origin() Origin {
	if dev, ok := c.dev.(playingDevice); ok {
		return dev.Origin()
	}
	return Origin{}
}

// Length is zero unless the source is a file.
func (c *Camera) Length() Length {
	if dev, ok := c.dev.(playingDevice); ok {
		return dev.Length()
	}
	return Length{}
}

// ShareStart keeps a source that plays in real time in step with the others that are given the same start.
// Call it before the first Next. It has no effect on any other source.
func (c *Camera) ShareStart(start *SharedStart) {
	if dev, ok := c.dev.(playingDevice); ok {
		dev.ShareStart(start)
	}
}

// ResumeAt makes a file begin at the frame with that number in its Playback, and not at its first.
// Call it before the first Next. The frames before that one are read and passed over, so positions
// are those of a run from the start. It has no effect on any other source.
func (c *Camera) ResumeAt(frame int64) {
	if dev, ok := c.dev.(playingDevice); ok {
		dev.StartAt(frame)
	}
}

// Stall returns the cause while a file's decoder has been silent for some seconds, and otherwise nil.
// Any goroutine may call it, also after Close.
func (c *Camera) Stall() error {
	if dev, ok := c.dev.(playingDevice); ok {
		return dev.Stall()
	}
	return nil
}
