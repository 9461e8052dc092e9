// Package overlay draws a result's detections, zones and lines on its image, with captions that
// give labels, ids, names and counts. The sinks of pictures and the web server use it.
//
// Start reading at [Renderer.Draw]. canvas.go draws the shapes, caption.go lays out the text, and
// font.go turns characters into pixels.
package overlay

import (
	"image"
	"math"
	"strconv"

	"github.com/zerocam/zerocam/pipeline"
	"github.com/zerocam/zerocam/vision"
)

var (
	boxColor  = rgb{0x00, 0xff, 0x00}
	tagColor  = rgb{0xff, 0x5c, 0xf0}
	zoneColor = rgb{0x4d, 0xb8, 0xff}
	lineColor = rgb{0xff, 0x6b, 0x5c}
)

// Lines and text grow with the image, so that they stay visible when it is scaled down to fit a
// screen. Both are measured against the image's longer side.
const (
	// pixelsPerThickness is how many pixels of that side add one pixel to the thickness of lines.
	pixelsPerThickness = 640
	// pixelsPerFontSize does the same for the font size. 1080p gets 24 pixels, and 4K gets 48.
	pixelsPerFontSize = 80
	// minFontSize is the smallest size that is still easy to read after video compression.
	minFontSize = 12
)

// Renderer draws overlays. It caches glyphs and reuses its buffers, so drawing allocates nothing
// once it has seen the characters and the number of captions.
//
// Each sink owns one. The zero value is ready to use. It is not safe for concurrent use.
type Renderer struct {
	// Hidden holds the parts that Draw leaves out.
	Hidden Parts

	// fonts holds a glyph cache for each font size, since a sink's cameras can differ in size.
	fonts    map[int]*glyphCache
	captions captionLayout
}

// drawing is the state of one call of Draw.
type drawing struct {
	canvas    Canvas
	result    *pipeline.Result
	thickness int
	captions  *captionLayout
}

// IsBlank reports whether a result has nothing to draw.
func IsBlank(r *pipeline.Result) bool {
	hasDetections := len(r.Detections) > 0 || len(r.Held) > 0
	hasPlaces := len(r.Zones) > 0 || len(r.Lines) > 0
	hasSummary := len(r.Classes) > 0 || len(r.Segments) > 0
	return !hasDetections && !hasPlaces && !hasSummary
}

// Draw draws a result's zones, lines and detections. It changes no pixel outside the canvas's Area.
func (o *Renderer) Draw(canvas Canvas, r *pipeline.Result) {
	longerSide := max(canvas.Area.Dx(), canvas.Area.Dy())
	fontSize := max(longerSide/pixelsPerFontSize, minFontSize)
	o.captions.reset(canvas.Area, o.font(fontSize))

	d := drawing{
		canvas:    canvas,
		result:    r,
		thickness: max(1+longerSide/pixelsPerThickness, canvas.MinThickness),
		captions:  &o.captions,
	}

	// Zones and lines come first, so that their captions keep their places as detections move.
	d.setHidden(o.Hidden.Has(Zones), o.Hidden.Has(Counts))
	d.drawZonesAndLines()
	d.setHidden(o.Hidden.Has(Boxes), o.Hidden.Has(Labels))
	d.drawSummary()
	for i := range r.Held {
		d.drawDetection(&r.Held[i])
	}
	for i := range r.Detections {
		d.drawDetection(&r.Detections[i])
	}

	// Captions are drawn last, so that no outline crosses them.
	o.captions.draw(canvas)
}

func (o *Renderer) font(size int) *glyphCache {
	if o.fonts == nil {
		o.fonts = map[int]*glyphCache{}
	}
	if o.fonts[size] == nil {
		o.fonts[size] = newGlyphCache(size)
	}
	return o.fonts[size]
}

// drawDetection outlines a detection along the outermost pixels of its box, or along its tag's
// corners if it has a tag. It adds a caption such as "#12 person 2.50 m" or "#3 tag 7".
func (d *drawing) drawDetection(detection *vision.Detection) {
	box, ok := d.scaleBox(detection.Box)
	if !ok || !box.Overlaps(d.canvas.Area) {
		return
	}

	// These arrays keep the caption's text off the heap.
	var trackBuffer, suffixBuffer [64]byte
	text := captionText{name: detection.Label, suffix: suffixBuffer[:0]}
	if detection.Track != 0 {
		text.prefix = append(trackBuffer[:0], '#')
		text.prefix = strconv.AppendUint(text.prefix, detection.Track, 10)
	}

	color := boxColor
	if detection.Tag.Family == "" {
		d.canvas.strokeRectangle(box, d.thickness, color)
		d.drawPolygon(detection.Polygon)
		d.drawKeypoints(detection.Keypoints)
	} else {
		color = tagColor
		d.drawTagOutline(&detection.Tag)
		text.suffix = append(text.suffix, "tag "...)
		text.suffix = strconv.AppendInt(text.suffix, int64(detection.Tag.ID), 10)
	}

	if detection.Distance != 0 {
		text.suffix = appendDistance(text.suffix, detection.Distance)
	}

	d.captions.add(text, box.Min, color)
	d.drawClasses(detection.Classes, box.Min)
}

// appendDistance adds a distance in metres to some text, which may be empty.
func appendDistance(text []byte, distance float32) []byte {
	if len(text) > 0 {
		text = append(text, ' ')
	}
	text = strconv.AppendFloat(text, float64(distance), 'f', 2, 32)
	return append(text, " m"...)
}

// drawTagOutline joins a tag's corners, and puts a dot on the first one to show the tag's rotation.
func (d *drawing) drawTagOutline(tag *vision.Tag) {
	var corners [len(tag.Corners)][2]float64
	for i, corner := range tag.Corners {
		corners[i] = [2]float64{float64(corner[0]), float64(corner[1])}
	}
	d.strokePolygon(corners[:], tagColor)

	first := d.canvas.pixelAt(d.scalePoint(corners[0]))
	d.canvas.fill(pixelRectangle(first).Inset(-d.thickness), tagColor)
}

// strokePolygon outlines a polygon whose corners are in pixels of the remapped image.
func (d *drawing) strokePolygon(corners [][2]float64, color rgb) {
	for i, corner := range corners {
		next := corners[(i+1)%len(corners)]
		d.canvas.strokeSegment(d.scalePoint(corner), d.scalePoint(next), d.thickness, color)
	}
}

// scalePoint converts a position in the remapped image, where pixel centres lie on whole numbers,
// to a position in the canvas's area.
func (d *drawing) scalePoint(p [2]float64) point {
	area := d.canvas.Area
	return point{
		x: (p[0] + 0.5) * float64(area.Dx()) / float64(d.result.Width),
		y: (p[1] + 0.5) * float64(area.Dy()) / float64(d.result.Height),
	}
}

// scaleBox converts a detection's box to pixels of the canvas. It returns false for a box with NaN.
func (d *drawing) scaleBox(box [4]float32) (image.Rectangle, bool) {
	left := box[0]
	top := box[1]
	right := left + box[2]
	bottom := top + box[3]
	if math.IsNaN(float64(right + bottom)) {
		return image.Rectangle{}, false
	}

	area := d.canvas.Area
	scaled := image.Rect(
		scaleEdge(left, d.result.Width, area.Dx()),
		scaleEdge(top, d.result.Height, area.Dy()),
		scaleEdge(right, d.result.Width, area.Dx()),
		scaleEdge(bottom, d.result.Height, area.Dy()),
	)
	return scaled.Add(area.Min), true
}

// scaleEdge scales a coordinate from one image size to another, and rounds it to a whole pixel.
func scaleEdge(edge float32, fromSize, toSize int) int {
	// A coordinate is clamped to far outside any image, so that converting it cannot overflow.
	const limit = 1 << 20

	scaled := float64(edge) * float64(toSize) / float64(fromSize)
	return int(math.Round(min(max(scaled, -limit), limit)))
}
