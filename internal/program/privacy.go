package program

import (
	"slices"

	"github.com/zerocam/zerocam/internal/usererr"
)

// This file has the rules that keep other stages from giving out what a blur stage hides.
// Package sink/view has the rule for sinks.

// HidesPixels reports whether one of the stages hides a part of the image.
func HidesPixels(stages []Stage) bool {
	return slices.ContainsFunc(stages, func(stage Stage) bool { return stage.spec.Hides })
}

// HideAll returns a stage that leaves a black image of its input's size. On a GPU it has no work.
func HideAll() Stage {
	build := func(b *Builder) error {
		black := b.OutputOver(b.Input()).Buffers[0]
		if !b.OnGPU() {
			b.Run(func() error {
				clear(black.Bytes())
				return nil
			})
		}
		return nil
	}
	return NewStage(Spec{Name: "blur", Hides: true, Build: build})
}

// HidesPixels reports whether a stage hides a part of the image. Only [Program.Output] may then leave
// the process, unless the user has asked for more.
func (p *Program) HidesPixels() bool {
	return p.hidesPixels
}

// FirstExporter returns the name of the first stage that has [Spec.ExportsInput], or "".
func FirstExporter(stages []Stage) string {
	index := slices.IndexFunc(stages, exportsInput)
	if index < 0 {
		return ""
	}
	return stages[index].Name()
}

func exportsInput(stage Stage) bool {
	return stage.spec.ExportsInput
}

func exportsHiddenError(exporter, hider Stage) error {
	remedy := "move it below, or give it unblurred: true"
	if exporter.spec.DrawsFromCamera {
		remedy = "it cannot come later, so give it unblurred: true if sinks may have that data"
	}
	const format = "%s comes earlier, and gives out data from the pixels that %s is to hide; %s"
	return usererr.Inputf(format, exporter.Name(), hider.Name(), remedy)
}

// checkPrivacy returns an error if the order of the stage and the earlier ones would reveal hidden pixels.
func (s Stage) checkPrivacy(earlier []Stage) error {
	exporter := slices.IndexFunc(earlier, exportsInput)
	if s.spec.Hides && exporter >= 0 {
		return exportsHiddenError(earlier[exporter], s)
	}

	if s.spec.DrawsFromCamera && HidesPixels(earlier) {
		return revealsCameraError(s.Name())
	}
	return nil
}

// DrawsFromCamera is like [Spec.DrawsFromCamera], for a stage of which that shows only when it is built.
func (b *Builder) DrawsFromCamera() {
	if b.program.hidesPixels {
		b.Fail(revealsCameraError(b.step.name))
	}
}

// Polygons lists the fixed polygons that the stages hide.
func Polygons(stages []Stage) [][][2]float64 {
	var polygons [][][2]float64
	for _, stage := range stages {
		polygons = append(polygons, stage.spec.Polygons...)
	}
	return polygons
}

// DependsOnFraming declares that the stage hides fixed pixels of its input, which must therefore keep
// showing the same part of the scene.
func (b *Builder) DependsOnFraming() {
	b.program.framedImages = append(b.program.framedImages, b.image)
}

// FramedImages returns the inputs of the stages that have called [Builder.DependsOnFraming].
func (p *Program) FramedImages() []Image {
	return p.framedImages
}

func revealsCameraError(stage string) error {
	const format = "%s writes an image from the camera's own frame, which would show what blur has hidden; " +
		"put it before blur, or let it read only the input"
	return usererr.Inputf(format, stage)
}
