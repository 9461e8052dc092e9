package source

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/zerocam/zerocam/internal/camera/device"
	"github.com/zerocam/zerocam/internal/camera/network/coded"
	"github.com/zerocam/zerocam/internal/camera/nvdec"
	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/sys/ffmpeg"
)

// This file decides whether NVDEC decodes a video. It does so only where it gives the frames and the timestamps
// that ffmpeg would.

// gpuCodecs is keyed by ffmpeg's names.
var gpuCodecs = map[string]coded.Codec{
	"h264": coded.H264,
	"hevc": coded.HEVC,
}

const mp4Container = "mov,mp4,m4a,3gp,3g2,mj2"

// gpuContainers lists the demuxers whose packets each have their frame's timestamp, or have none at all. For
// others, such as AVI, ffmpeg works the timestamps out while it decodes.
var gpuContainers = []string{mp4Container, "matroska,webm", "mpegts", "hls", "flv", "h264", "hevc"}

// withNVDEC returns a reader and a clip for decoding on the GPU. It returns the ones that it is given if ffmpeg is to
// decode the video.
func (r *videoReader) withNVDEC(onCPU Reader, clip Clip, request device.Request) (Reader, Clip, error) {
	f := r.input.file
	if !request.GPUDecoding.Allowed || gpuCodecs[r.probe.codec] == "" {
		return onCPU, clip, nil
	}

	decoder, err := r.openNVDEC(clip.Layout, request)
	if err != nil {
		if err := FallBackToFFmpeg(err, request.GPUDecoding, f.log); err != nil {
			return nil, Clip{}, fmt.Errorf("%s: %w", f.Name(), err)
		}
		return onCPU, clip, nil
	}
	f.gpuDecoders = append(f.gpuDecoders, decoder)

	// The container can state other colours than the stream.
	layout := decoder.Layout()
	layout.Matrix = clip.Layout.Matrix
	layout.Range = clip.Layout.Range
	clip.Layout = layout
	clip.OnGPU = true
	return &gpuVideoReader{videoReader: r, decoder: decoder}, clip, nil
}

// openNVDEC returns a decoder whose frames have the size of a layout.
func (r *videoReader) openNVDEC(wanted pixfmt.Layout, request device.Request) (*nvdec.Decoder, error) {
	if err := nvdec.Load(); err != nil {
		return nil, err
	}
	options, err := r.nvdecOptions(request)
	if err != nil {
		return nil, nvdec.Unsupported(err)
	}
	key, err := r.readFirstUnit()
	if err != nil {
		return nil, nvdec.Unsupported(err)
	}

	decoder, err := nvdec.Open(options, key)
	if err != nil {
		return nil, err
	}
	if got := decoder.Layout(); got.Width != wanted.Width || got.Height != wanted.Height {
		err := fmt.Errorf("its frames of %dx%d are to be shown as %dx%d",
			got.Width, got.Height, wanted.Width, wanted.Height)
		return nil, errors.Join(nvdec.Unsupported(err), decoder.Close())
	}
	return decoder, nil
}

func (r *videoReader) nvdecOptions(request device.Request) (nvdec.Options, error) {
	options := nvdec.Options{
		Codec:      gpuCodecs[r.probe.codec],
		KeepAll:    r.input.pipe == nil || !r.input.pipe.options.Live,
		SortsTimes: true,
		GPU:        request.GPUDecoding.GPU,
		Block:      request.GPUDecoding.Block,
	}

	var err error
	switch {
	case request.Format != 0 && request.Format != nvdec.Format:
		err = fmt.Errorf("the camera asks for the format %s", request.Format)
	case !slices.Contains(gpuContainers, r.probe.container):
		err = fmt.Errorf("its container is %s", r.probe.container)
	case r.probe.isTurned && (r.probe.container != mp4Container || r.input.pipe != nil):
		err = errUnknownRotation
	case r.probe.isTurned:
		options.Orientation, err = readOrientation(r.input.file.content())
	}
	return options, err
}

// packetFilter returns the bitstream filter that gives NAL units with start codes, whatever the container has.
func (p *videoProbe) packetFilter() string {
	return p.codec + "_mp4toannexb"
}

// readFirstUnit returns the video's first key frame. Of a pipe, it reads only what the probe has kept.
func (r *videoReader) readFirstUnit() (*coded.Unit, error) {
	ctx, cancel := r.input.probeContext()
	defer cancel()

	// This has the filters of the run, so it fails with an ffmpeg that is too old for those.
	args := ffmpeg.CopyOptions(videoStream, r.probe.packetFilter())
	cmd := r.input.command(ctx, append(args, "-frames:v", "1", "-f", "data", "pipe:1")...)
	if r.input.pipe != nil {
		cmd.Stdin = bytes.NewReader(r.input.pipe.beginning)
	}
	var log ffmpeg.Log
	cmd.Stderr = &log
	frame, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("ffmpeg cannot copy its frames (%s)", log.Explain(err))
	}

	unit := coded.NewParser(gpuCodecs[r.probe.codec]).ParseBytes(frame)
	switch {
	case unit.Damage != nil:
		return nil, unit.Damage
	case !unit.IsKey:
		return nil, errors.New("it does not begin with a key frame")
	default:
		return unit, nil
	}
}
