package capture

import (
	"crypto/x509"
	"time"

	"go.uber.org/zap"

	"github.com/zerocam/zerocam/dmabuf"
	"github.com/zerocam/zerocam/internal/camera"
	"github.com/zerocam/zerocam/vision"
)

// Wait is a string that names a way to wait for the GPU. It has no effect without one.
type Wait = camera.Wait

// The ways to wait.
const (
	// Spin keeps a core busy, and sees a frame's results soonest.
	Spin Wait = camera.Spin
	// Block sleeps until the driver wakes the thread.
	Block Wait = camera.Block
)

// Transport is a string that names how a network camera sends its video.
type Transport = camera.Transport

// The transports.
const (
	// TCP sends it over the session's connection, which loses nothing and passes firewalls.
	TCP Transport = camera.TCP
	// UDP sends it in datagrams. After a lost one, frames are dropped until the next key frame.
	UDP Transport = camera.UDP
)

// NoTimeout is the [Config.Timeout] of a triggered camera. Such a camera may be silent for any time,
// and [Camera.Next] returns each of its frames in order.
const NoTimeout = camera.NoTimeout

// Config selects a camera and its mode. Zero fields leave the choice to the
// source, and [Camera.Info] says what it chose. A mode that it lacks is refused.
type Config struct {
	// Source is the path of a V4L2 device, a file, a folder or a pattern of pictures, "demo", or a
	// camera's "serial:…" or "bus:…". It can also be a network camera's "rtsp://…" or "rtsps://…", the
	// path of a FIFO, or "-" for standard input.
	//
	// Once a serial, /dev/videoN or a link in /dev/v4l/by-id has led to a camera, it means that one
	// for as long as the process runs, even if the kernel gives it another number.
	Source string
	// Paint makes a virtual camera whose frames the program draws, in place of
	// Source. It fills the buffers of frame n, whose rows are tight, or returns
	// io.EOF to end the stream. The self-check has the first frames drawn twice.
	// It needs Width, Height and Format.
	Paint func(n uint64, buffers [][]byte) error

	Width, Height int
	FPS           float64
	// PreferredSize is the width and height that a device should take if it can, or
	// else their shape. A pipeline sets it to the size of the camera's calibration.
	PreferredSize [2]int
	// Format is a V4L2 four-character code or a common name, such as "YUYV".
	Format string
	// ColorMatrix ("bt601", "bt709", "bt2020", "smpte240m") and ColorRange
	// ("limited", "full") override what the source says.
	ColorMatrix, ColorRange string
	// Controls sets a V4L2 device's controls by the names that v4l2-ctl shows. A
	// value is a number, "true" or "false", or the name of a menu's item.
	Controls map[string]string
	// Sensor says how to read a raw sensor's frames.
	Sensor vision.Sensor
	// Timeout is how long a device may go without a good frame before [Camera.Next] fails, or
	// [NoTimeout]. The default is 5 s, or ten frame intervals if that is longer. The first frame
	// gets at least 20 s.
	Timeout time.Duration

	// Password is that of the user whom a network camera's URL names. It also replaces "{password}" in
	// the URL, which must not hold the password itself.
	Password string
	// Transport is how a network camera sends its video. The default is [TCP].
	Transport Transport
	// Trusted holds a network camera's own certificate, or those of its authorities. If it is empty,
	// the system's authorities are trusted.
	Trusted []*x509.Certificate

	// Loop starts a file again at its end.
	Loop bool
	// Realtime plays each frame at its own time, and lets the camera lose frames like a real one.
	// Otherwise it runs as fast as frames are released, and loses none. For a pipe, it lets the
	// writer set the pace.
	Realtime bool

	// Buffers is the size of the ring to ask for, from 2 to 32. The default is 4.
	Buffers int
	// Memory is the route to the GPU. The default is [dmabuf.Auto]. With that, the GPU decodes H.264 and HEVC
	// where it can, and the frames' buffers then have a DevicePointer and no Bytes.
	Memory dmabuf.Route
	// RequireZeroCopy refuses the routes [dmabuf.Copy] and [dmabuf.CPU].
	RequireZeroCopy bool
	// GPU is CUDA's index of the GPU that gets the frames and runs their stages.
	GPU int
	// Wait is how the camera's thread waits for that GPU. The default is [Spin].
	Wait Wait
	// Allocate, if set, supplies the dmabufs that the camera fills, in place of
	// the driver's own. The camera closes each descriptor that it returns.
	Allocate func(size int) (fd int, err error)

	// Log receives the mode, the route and why others were passed over.
	Log *zap.Logger
}
