package source

import (
	"errors"
	"fmt"
	"image"
	"io"
	"os"

	"go.uber.org/zap"

	"github.com/zerocam/zerocam/internal/camera/device"
	"github.com/zerocam/zerocam/internal/camera/nvdec"
	"github.com/zerocam/zerocam/internal/format/imagefile"
	"github.com/zerocam/zerocam/internal/usererr"
)

// file is a [Source] on disk. Its readers share the open file, and each keeps its own offset.
type file struct {
	*os.File

	size      int64 // when the file was opened
	configure configureFunc
	log       *zap.Logger
	// pipe is nil for a regular file. A pipe has no size, and is read only through this.
	pipe *pipe
	// gpuDecoders holds those of the readers that Configure has returned.
	gpuDecoders []*nvdec.Decoder
}

func openFile(path string, log *zap.Logger) (Source, error) {
	handle, size, err := imagefile.OpenRegular(path)
	if err != nil {
		return nil, err
	}
	f := &file{File: handle, size: size, log: log}

	head := make([]byte, min(size, headBytes))
	if err := f.readAt(head, 0); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	f.configure = recognise(path, head)
	return f, nil
}

func (f *file) Configure(request device.Request) (Reader, Clip, error) {
	return f.configure(f, request)
}

func (f *file) Close() error {
	return errors.Join(f.closeGPUDecoders(), f.File.Close())
}

func (f *file) closeGPUDecoders() error {
	var errs []error
	for _, decoder := range f.gpuDecoders {
		errs = append(errs, decoder.Close())
	}
	f.gpuDecoders = nil
	return errors.Join(errs...)
}

// errorf returns an input error that starts with the file's name.
func (f *file) errorf(format string, args ...any) error {
	return usererr.Inputf("%s: %w", f.Name(), fmt.Errorf(format, args...))
}

// sizeChangeError reports a frame whose width and height differ from those of the first.
func (f *file) sizeChangeError(frame int64, from, to image.Point) error {
	return f.errorf("the size changes from %dx%d to %dx%d at frame %d; split the file there, or scale it to one size",
		from.X, from.Y, to.X, to.Y, frame)
}

// content returns a new reader at the start of the file.
func (f *file) content() *io.SectionReader {
	return io.NewSectionReader(f, 0, f.size)
}

// readAt fills p from an offset. The range must lie within f.size.
func (f *file) readAt(p []byte, offset int64) error {
	_, err := f.ReadAt(p, offset)
	if errors.Is(err, io.EOF) {
		return f.errorf("the file was truncated while it was being read; let its writer finish first")
	}
	return err
}

// readFrame fills the buffers with consecutive bytes of the file.
func (f *file) readFrame(buffers [][]byte, offset int64) error {
	for _, buffer := range buffers {
		if err := f.readAt(buffer, offset); err != nil {
			return err
		}
		offset += int64(len(buffer))
	}
	return nil
}
