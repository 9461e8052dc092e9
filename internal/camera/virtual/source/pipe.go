package source

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"

	"go.uber.org/zap"

	"github.com/zerocam/zerocam/internal/camera/device"
	"github.com/zerocam/zerocam/internal/format/imagefile"
	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/format/recording"
)

// multipartSignature begins MJPEG as a camera's web server sends it, with a boundary before each image.
const multipartSignature = "--"

// PipeOptions says how to read a pipe.
type PipeOptions struct {
	// Live lets the writer set the pace. Otherwise the writer waits, and no frame is lost.
	Live bool
	Log  *zap.Logger
}

// pipe is a [Source] whose bytes come only once. pipe_open.go opens it, and the files pipe_*.go have the
// readers. Only one goroutine at a time may read it.
type pipe struct {
	options PipeOptions
	file    *file // gives the name for messages, and the rules that pipes share with files
	input   *pipeInput
	bytes   *bufio.Reader // reads input
	// hasNextWriter is set if the end of the pipe is not the end of the camera.
	hasNextWriter bool

	// ctx is that of OpenPipe. It ends the waits of Configure.
	ctx context.Context
	// beginning holds the bytes that ffmpeg has been given to find out what they are.
	beginning []byte
}

// OpenPipe opens [Stdin] or a FIFO. The Source's Configure waits for the first frame, until the context ends.
func OpenPipe(ctx context.Context, name string, options PipeOptions) (Source, error) {
	input, err := openPipeInput(name)
	if err != nil {
		return nil, err
	}
	input.watch(ctx)

	p := &pipe{
		options:       options,
		input:         input,
		bytes:         bufio.NewReaderSize(input, maxY4MLine),
		hasNextWriter: options.Live && IsNamedPipe(name),
		ctx:           ctx,
	}
	p.file = &file{File: input.file, log: options.Log, pipe: p}
	if p.hasNextWriter {
		input.awaitedPath = name
	}
	return p, nil
}

// Configure may be called only once.
func (p *pipe) Configure(request device.Request) (Reader, Clip, error) {
	p.options.Log.Info("waiting for the first frame from the pipe")
	reader, clip, err := p.configure(request)
	if p.ctx.Err() != nil {
		return nil, Clip{}, p.ctx.Err()
	}
	if errors.Is(err, io.EOF) {
		err = p.file.errorf("the pipe ended before its first frame; check the program that writes to it")
	}
	if err != nil {
		return nil, Clip{}, p.explain(err)
	}

	clip.Live = p.options.Live
	return &pipeReader{Reader: reader, pipe: p}, clip, nil
}

// configure tells the kinds apart by their first bytes. Bare pixels have no signature, so a complete request
// stands for them, as an extension does for a file.
func (p *pipe) configure(request device.Request) (Reader, Clip, error) {
	head, err := p.bytes.Peek(len(y4mSignature))
	if len(head) == 0 || (err != nil && !errors.Is(err, io.EOF)) {
		return nil, Clip{}, err
	}

	switch {
	case hasSignature(head, y4mSignature):
		return configurePipedY4M(p, request)
	case hasSignature(head, recording.Signature):
		return nil, Clip{}, p.file.errorf("a recording cannot be read from a pipe; name its file")
	case pixfmt.IsCoded(request.Format):
		return configurePipedMJPEG(p, request)
	case isComplete(request):
		return configurePipedRaw(p, request)
	case hasSignature(head, imagefile.JPEGSignature) || hasSignature(head, multipartSignature):
		return configurePipedMJPEG(p, request)
	default:
		return configureVideo(p.file, request)
	}
}

// explain returns the error as it is, unless the pipe can have another writer. That one may do better, so then
// no error is the end, or bad input.
func (p *pipe) explain(err error) error {
	switch {
	case err == nil || !p.hasNextWriter || errors.Is(err, ErrCorrupt):
		return err
	case errors.Is(err, io.EOF):
		return fmt.Errorf("%s: its writer has closed it", p.file.Name())
	default:
		return errors.New(err.Error())
	}
}

func (p *pipe) Close() error {
	return errors.Join(p.file.closeGPUDecoders(), p.input.close())
}

// pipeReader adds what all kinds have in common to the Reader of one kind.
type pipeReader struct {
	Reader
	pipe *pipe
}

func (r *pipeReader) Rewind(ctx context.Context) error {
	r.pipe.input.watch(ctx)
	return r.Reader.Rewind(ctx)
}

func (r *pipeReader) Peek() (Stamp, error) {
	stamp, err := r.Reader.Peek()
	return stamp, r.pipe.explain(err)
}

func (r *pipeReader) Read(buffers [][]byte) error {
	return r.pipe.explain(r.Reader.Read(buffers))
}

// ReadToGPU is only for a clip that has OnGPU set.
func (r *pipeReader) ReadToGPU(address uint64) error {
	return r.pipe.explain(r.Reader.(GPUReader).ReadToGPU(address))
}

func (r *pipeReader) Skip() error {
	return r.pipe.explain(r.Reader.Skip())
}
