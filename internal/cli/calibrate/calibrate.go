// Package calibrate implements "zerocam calibrate". It reads pictures (pictures.go), a video (video.go)
// or live cameras (live.go), has packages board and lensfit calibrate from them (session.go), and writes
// the result (files.go, yaml.go). Start at [Run].
package calibrate

import (
	"context"
	"errors"
	"fmt"
	"io"

	"go.uber.org/zap"

	"github.com/zerocam/zerocam/capture"
	"github.com/zerocam/zerocam/internal/geometry/board"
	"github.com/zerocam/zerocam/internal/geometry/lens/optics"
	"github.com/zerocam/zerocam/internal/sink/web"
	"github.com/zerocam/zerocam/internal/usererr"
)

// maxSources is the number of cameras in a stereo pair.
const maxSources = 2

// Options says what to calibrate.
type Options struct {
	// Sources holds one camera, or the two of a stereo pair.
	Sources []capture.Config
	Board   *board.Board
	Model   optics.Model
	// Output is the file to write. It must not exist, unless Overwrite is set.
	Output    string
	Overwrite bool
	// Name is the camera_name in the file.
	Name string
	// Page says where the page of a live camera is served.
	Page web.Options
	// Report takes the result, and Log the progress.
	Report io.Writer
	Log    *zap.Logger
}

// Run calibrates, prints a report, and writes the files. Cancelling ctx ends the session of a live camera
// or a pipe, and the views so far are then fitted. For any other source, it gives up.
func Run(ctx context.Context, options Options) error {
	if len(options.Sources) > maxSources {
		return usererr.Inputf("give one --source, or two for a stereo pair, not %d; "+
			"put a pattern in quotes, so that the shell does not expand it", len(options.Sources))
	}
	if options.Model != optics.BrownConrady && options.Model != optics.Equidistant {
		return usererr.Inputf("the lens model must be %s or %s, not %s",
			optics.BrownConrady, optics.Equidistant, options.Model)
	}
	paths := outputPaths(options.Output, len(options.Sources))
	for _, path := range paths {
		if err := checkOutput(path, options.Overwrite); err != nil {
			return err
		}
	}

	s := &session{Options: options}
	err := s.collect(ctx)
	if ctx.Err() != nil && !s.isEndless() {
		return errors.New("interrupted; nothing was written")
	}
	if err != nil && !errors.Is(err, context.Canceled) {
		return err
	}
	result, err := s.fit()
	if err != nil {
		return err
	}
	return s.save(result, paths)
}

// save writes the files and prints the report. If they cannot be written, the report still gives the user
// the numbers.
func (s *session) save(r *result, paths []string) error {
	report := s.report(r)
	writeErr := writeOutputs(paths, r.files(s.Name), s.Overwrite)
	if writeErr == nil {
		for _, path := range paths {
			report += fmt.Sprintf("Wrote %s\n", path)
		}
	}
	_, reportErr := io.WriteString(s.Report, report)
	return errors.Join(writeErr, reportErr)
}

// collect looks for the board in all of the sources' frames.
func (s *session) collect(ctx context.Context) error {
	lists, err := pictureLists(s.Sources)
	if err != nil {
		return err
	}
	if lists != nil {
		return s.collectPictures(ctx, lists)
	}
	return s.collectFrames(ctx)
}

// PrintBoard writes the board to a PDF file.
func PrintBoard(b *board.Board, path string, overwrite bool, report io.Writer) error {
	if err := checkPDFName(path); err != nil {
		return err
	}
	if err := checkOutput(path, overwrite); err != nil {
		return err
	}
	pdf, paper := b.PDF()
	if err := writeOutputs([]string{path}, []string{string(pdf)}, overwrite); err != nil {
		return err
	}
	_, err := fmt.Fprintf(report, "Wrote %s\nPrint it at 100%% on paper of %s, and glue it to something flat. "+
		"A square must measure %.6g mm.\n", path, paper, 1000*b.Square)
	return err
}
