package source

import (
	"cmp"
	"image"
	"path/filepath"
	"slices"
	"strings"

	"go.uber.org/zap"

	"github.com/zerocam/zerocam/internal/camera/device"
	"github.com/zerocam/zerocam/internal/format/filelist"
	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/usererr"
)

// MaxPictures limits the length of a sequence of pictures.
const MaxPictures = 1_000_000

// sampledPictures is how many pictures Configure looks at. To look at all of a long sequence would
// delay its start too much.
const sampledPictures = 16

// pictureExtensions lists the files that a sequence takes. It leaves out all others, such as labels
// and Thumbs.db.
var pictureExtensions = []string{
	".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".mpo",
	".bmp", ".tif", ".tiff", ".webp", ".avif", ".heic", ".jp2", ".jxl",
	".pbm", ".pgm", ".ppm", ".pnm", ".tga", ".dpx", ".exr",
}

// sequence is a [Source] with a file for each frame.
type sequence struct {
	name  string // the folder or the pattern
	paths []string
	log   *zap.Logger
}

func openSequence(name string, log *zap.Logger) (Source, error) {
	files, err := filelist.Expand(name)
	if err != nil {
		return nil, usererr.Inputf("%s: %w", name, err)
	}

	var pictures, others []string
	for _, path := range files {
		if slices.Contains(pictureExtensions, strings.ToLower(filepath.Ext(path))) {
			pictures = append(pictures, path)
		} else {
			others = append(others, path)
		}
	}

	switch {
	case len(files) == 0:
		return nil, usererr.Inputf("%s: no such file, and no file is in it or matches it; check the path", name)
	case len(pictures) == 0:
		return nil, usererr.Inputf("%s: it has no picture, only files such as %s; name a single video, or files "+
			"that end in one of %s", name, others[0], strings.Join(pictureExtensions, " "))
	case len(pictures) > MaxPictures:
		return nil, usererr.Inputf("%s: it has %d pictures, and the limit is %d; take a part of them with a glob",
			name, len(pictures), MaxPictures)
	}

	if len(others) > 0 {
		log.Info("leaving out files that are not pictures",
			zap.Int("files", len(others)),
			zap.String("first", others[0]))
	}
	return &sequence{name: name, paths: pictures, log: log}, nil
}

// Configure grants any size if the request has both sides. Otherwise all pictures must have the same.
func (s *sequence) Configure(request device.Request) (Reader, Clip, error) {
	if pixfmt.IsCoded(request.Format) {
		return nil, Clip{}, usererr.Inputf("%s: %w", s.name, errCannotEncode)
	}
	reader := &sequenceReader{sequence: s, fit: request.Width != 0 && request.Height != 0}
	if err := reader.samplePictures(); err != nil {
		return nil, Clip{}, err
	}

	size := image.Pt(cmp.Or(request.Width, reader.size.X), cmp.Or(request.Height, reader.size.Y))
	if size != reader.size && !reader.fit {
		return nil, Clip{}, usererr.Inputf("%s: its pictures are %dx%d; set both width and height, or neither",
			s.name, reader.size.X, reader.size.Y)
	}
	reader.size = size

	layout, err := newLayout(cmp.Or(request.Format, pixfmt.RGB24), size)
	if err != nil {
		return nil, Clip{}, usererr.Inputf("%s: %w", s.name, err)
	}
	rgb, err := newLayout(pixfmt.RGB24, size)
	if err != nil {
		return nil, Clip{}, usererr.Inputf("%s: %w", s.name, err)
	}
	clip := Clip{Layout: layout, Frames: int64(len(s.paths)), IsSequence: true}
	return withConversion(reader, rgb, layout), clip, nil
}

// Close does nothing, because a picture's file is open only while it is read.
func (s *sequence) Close() error {
	return nil
}
