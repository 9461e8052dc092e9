package config

import (
	"path/filepath"
	"strings"
	"time"

	"github.com/zerocam/zerocam/capture"
	"github.com/zerocam/zerocam/dmabuf"
	"github.com/zerocam/zerocam/internal/camera"
	"github.com/zerocam/zerocam/internal/config/schema"
	"github.com/zerocam/zerocam/internal/config/secret"
	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/pipeline"
)

type cameraSettings struct {
	Name         string            `key:"name" required:""`
	Source       string            `key:"source" required:"" url:""`
	Width        int               `key:"width" min:"1" max:"16384"`
	Height       int               `key:"height" min:"1" max:"16384"`
	FPS          float64           `key:"fps" min:"0.001" max:"100000"`
	Format       pixelFormat       `key:"format"`
	ColorMatrix  colorMatrix       `key:"color_matrix"`
	ColorRange   colorRange        `key:"color_range"`
	Controls     map[string]string `key:"controls"`
	Sensor       *sensorSettings   `key:"sensor"`
	Timeout      *float64          `key:"timeout" min:"0" max:"86400"`
	PasswordFile string            `key:"password_file"`
	Transport    capture.Transport `key:"transport" oneof:"tcp udp"`
	CAFile       string            `key:"ca_file"`
	Memory       dmabuf.Route      `key:"memory" default:"auto" oneof:"auto egl nvbuf mapped pinned copy"`
	ZeroCopy     string            `key:"zero_copy" oneof:"prefer require"`
	GPU          int               `key:"gpu" default:"0" min:"0" max:"255"`
	Wait         capture.Wait      `key:"wait" default:"spin" oneof:"spin block"`
	TimeEvery    int               `key:"time_every" min:"1" max:"1000000"`
	Buffers      int               `key:"buffers" min:"2" max:"32"`
	Realtime     *bool             `key:"realtime"`
	Loop         bool              `key:"loop" default:"false"`
	Stages       []anyStage        `key:"stages" choice:"stage" max:"32"`
	Track        *trackSettings    `key:"track"`
	Zones        []zoneSettings    `key:"zones" max:"64"`
	Lines        []lineSettings    `key:"lines" max:"64"`
}

func (cam cameraSettings) build(c *checker, at schema.Path) pipeline.Camera {
	config := capture.Config{
		Width:       cam.Width,
		Height:      cam.Height,
		FPS:         cam.FPS,
		Format:      string(cam.Format),
		ColorMatrix: string(cam.ColorMatrix),
		ColorRange:  string(cam.ColorRange),
		Buffers:     cam.Buffers,
		Sensor:      cam.Sensor.build(c, at.Key("sensor"), cam.Format),
		Source:      c.resolveSource(at.Key("source"), cam.Source),
	}

	// The source is checked before the remaining fields are set. Those have their own rules here,
	// which can name the line of each key.
	cam.setNetworkKeys(c, at, &config)
	c.layouts[cam.Name] = c.checkSource(at, config)

	cam.checkRoute(c, at)
	config.Memory = cam.Memory
	config.RequireZeroCopy = cam.requiresZeroCopy(c, at)
	config.GPU = cam.GPU
	config.Wait = cam.Wait

	config.Controls = cam.Controls
	if config.Source != "" && !camera.Config(config).Traits().HasControls {
		c.refuseKeys(at, "is for devices; remove it, as only a V4L2 device has any", "controls")
	}

	config.Loop = cam.Loop
	config.Realtime = isDemo(cam.Source)
	if cam.Realtime != nil {
		config.Realtime = *cam.Realtime
	}

	config.Timeout = cam.timeout()
	checkPlayback(c, at, config)

	stages := c.stages(at.Key("stages"), cam.Stages, c.layoutsOf([]string{cam.Name}))
	cam.addReID(c, at, &stages)
	c.builtStages[at] = stages.built
	return pipeline.Camera{
		Name:       cam.Name,
		Capture:    config,
		Stages:     stages.built,
		HostStages: stages.onHost,
		TimeEvery:  cam.TimeEvery,
		Tracking:   cam.buildTracking(c, at, stages),
	}
}

// checkPlayback refuses the values of timeout and loop that the kind of source rules out.
func checkPlayback(c *checker, at schema.Path, config capture.Config) {
	traits := camera.Config(config).Traits()
	switch {
	case config.Source == "":
	case traits.Remote && config.Timeout == capture.NoTimeout:
		c.Addf(at.Key("timeout"), "cannot be 0 for a network camera, as a broken connection would go unnoticed")
	case traits.IsPipe():
		c.refuseKeys(at, "is for devices; remove it, as a pipe is read until its writer closes it", "timeout")
	case !traits.CanReconnect:
		c.refuseKeys(at, "is for devices; remove it, as a file or the demo is never reopened", "timeout")
	}

	if traits.IsPipe() && config.Loop {
		c.Addf(at.Key("loop"), "is for files; remove it, or set realtime for a FIFO to wait for its next writer")
	}
}

// setNetworkKeys reads the files that a network camera's keys name.
func (cam cameraSettings) setNetworkKeys(c *checker, at schema.Path, config *capture.Config) {
	if !camera.Config(*config).Traits().Remote {
		if config.Source != "" {
			c.refuseKeys(at, "is for network cameras; remove it", "password_file", "transport", "ca_file")
		}
		return
	}
	config.Transport = cam.Transport

	var err error
	if path := c.claimSecretInput(at.Key("password_file"), cam.PasswordFile); path != "" {
		config.Password, err = secret.ReadPassword(path)
		c.addError(at.Key("password_file"), err)
	}
	if path := c.claimInput(at.Key("ca_file"), cam.CAFile); path != "" {
		config.Trusted, err = secret.ReadCertificates(path)
		c.addError(at.Key("ca_file"), err)
	}
}

// timeout converts the key to [capture.Config.Timeout], in which 0 means the default.
func (cam cameraSettings) timeout() time.Duration {
	switch {
	case cam.Timeout == nil:
		return 0
	case *cam.Timeout == 0:
		return capture.NoTimeout
	default:
		return max(time.Duration(*cam.Timeout*float64(time.Second)), time.Millisecond)
	}
}

func isDemo(source string) bool {
	return strings.EqualFold(source, camera.Demo)
}

func isRawFile(source string) bool {
	extension := strings.ToLower(filepath.Ext(source))
	return extension == ".raw" || extension == ".yuv"
}

// resolveSource returns the source as package capture takes it, or "" after a mistake.
func (c *checker) resolveSource(at schema.Path, source string) string {
	scheme, _ := camera.SplitScheme(source)
	switch {
	case scheme != "" || source == camera.Stdin:
		return source
	case isDemo(source):
		return camera.Demo
	}

	path := c.resolve(at, source)
	if err := camera.CheckNotURL(source, path); err != nil {
		c.Addf(at, "%v", err)
		return ""
	}
	return path
}

// checkSource checks a camera's source without opening a device. It returns the layout of the
// frames that the stages will get, or a zero layout if that is not known yet.
func (c *checker) checkSource(at schema.Path, config capture.Config) pixfmt.Layout {
	if config.Source == "" {
		return pixfmt.Layout{}
	}
	sourceAt := at.Key("source")
	sourceTraits := camera.Config(config).Traits()
	if config.Source != camera.Demo && config.Source != camera.Stdin && !sourceTraits.Remote {
		c.inputs = append(c.inputs, claim{path: config.Source, owner: string(sourceAt)})
	}

	// A raw file has no header, so its content cannot be checked without these keys.
	if isRawFile(config.Source) && !sourceTraits.Streamed && !c.keysValid(at, "width", "height", "format") {
		c.checkReadable(sourceAt, config.Source)
		return pixfmt.Layout{}
	}

	// Without its password, a good URL would look like a mistake.
	if sourceTraits.Remote && c.Given(at.Key("password_file")) && config.Password == "" {
		return pixfmt.Layout{}
	}

	layout, layoutKnown, err := camera.Check(camera.Config(config))
	if err != nil {
		c.Addf(sourceAt, "%v", err)
		return pixfmt.Layout{}
	}

	if sourceTraits.Live {
		c.refuseKeys(at, "is for files; remove it, as a device sets its own pace and has no end", "loop", "realtime")
	}
	if sourceTraits.Exclusive || sourceTraits.IsPipe() {
		c.claimDevice(at, config.Source)
	}

	sizeComesFromKeys := !layoutKnown || config.Source == camera.Demo
	if sizeComesFromKeys && !c.keysValid(at, "width", "height") {
		return pixfmt.Layout{}
	}
	if !layoutKnown {
		// The stages must fit the requested size. Without one this fails, and gives a zero layout.
		layout, _ = pixfmt.NewLayout(pixfmt.YUYV, config.Width, config.Height)
	}
	return layout
}

// claimDevice reports a source that only one camera can open, if another camera uses it already.
func (c *checker) claimDevice(at schema.Path, source string) {
	device := canonicalPath(source)
	if camera.IsStdin(source) {
		device = "standard input"
	}
	if scheme, value := camera.SplitScheme(source); scheme != "" {
		device = scheme + strings.ToLower(value)
	}

	if first, taken := c.devices[device]; taken {
		c.Addf(at.Key("source"), "%s is already the source of %s; a device can serve only one camera", device, first)
		return
	}
	c.devices[device] = at
}
