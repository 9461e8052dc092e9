package develop

import (
	_ "embed"

	"go.uber.org/zap"

	"github.com/zerocam/zerocam/internal/format/pixfmt"
	"github.com/zerocam/zerocam/internal/program"
	"github.com/zerocam/zerocam/internal/stage/typed"
)

//go:generate ../../../scripts/ptx.sh meter.cu
//go:embed meter.ptx
var ptx string

// StageName is the meter's key among the latencies.
const StageName = "sensor"

// The meter reads a grid of cells that is spread over the frame. Each cell has 2x2 pixels.
const (
	maxGridColumns = 64
	maxGridRows    = 48
	pixelsPerCell  = 4
)

// lightSums adds up a frame's linear light. It mirrors LightSums in meter.cu.
type lightSums struct {
	all uint32 // the light of all cells
	// A cell is usable for the white balance if it is neither black nor clipped.
	usableCells uint32
	colours     [3]uint32 // the light of the usable cells, by colour
}

// statistics is what the meter has measured in a frame. It mirrors Statistics in meter.cu.
type statistics struct {
	// msbWords counts the words that can only hold a sample in their high bits, and lsbWords those
	// that can only hold one in their low bits. Tegra fills the bits below a high sample with a
	// copy of its highest bits. Those are 0 in any word that msbWords does not count.
	msbWords uint32
	lsbWords uint32
	// light holds the sums for both alignments: first LSB, then MSB.
	light [2]lightSums
	// These are the gains so far, or 0 until a frame has had enough usable cells. They are the only
	// fields that carry over to the next frame.
	redGain  int32
	blueGain int32
}

// summary is the part of the statistics that the host reads. It mirrors Summary in meter.cu.
type summary struct {
	msbWords uint32
	lsbWords uint32
	light    uint32
}

// meterParams is the argument of the meter's kernels. It mirrors MeterParams in meter.cu.
type meterParams struct {
	raw        Raw
	statistics *program.Buffer
	summary    *program.Buffer

	columns, rows int32 // of the grid
	spareBits     int32 // the bits of a word that a sample leaves unused
	autoAlign     int32
	autoBalance   int32
}

// Meter measures one camera's frames before its stages read them. It sets the alignment and the
// white balance for the same frame that it measures.
//
// The goroutine that runs the camera's program owns it. Call Before to build the program, and then
// Read after each frame.
type Meter struct {
	layout pixfmt.Layout
	log    *zap.Logger
	params meterParams
	camera int // the index of the camera in its rig

	detectedAlignment string // empty until a frame has shown the alignment
	warned            bool
}

// NewMeter returns a meter, or nil if none is needed. A caller that wants the result of
// [Meter.Read] sets wantsLight. Light can be measured in grey and Bayer formats.
func NewMeter(layout pixfmt.Layout, wantsLight bool, log *zap.Logger) *Meter {
	if !wantsLight && !needsTuning(layout) {
		return nil
	}
	return &Meter{layout: layout, log: log}
}

// NewRigMeter is like [NewMeter], for the camera of a rig that has the given index. It only tunes.
func NewRigMeter(camera int, layout pixfmt.Layout, log *zap.Logger) *Meter {
	if !needsTuning(layout) {
		return nil
	}
	return &Meter{layout: layout, log: log, camera: camera}
}

func needsTuning(layout pixfmt.Layout) bool {
	if !pixfmt.IsRaw(layout.Format) {
		return false
	}
	return pixfmt.SamplesOf(layout).Spare > 0 || layout.Sensor.AutoBalance
}

// Before returns the stages with the meter's own stage in front. The result is for one program
// only. A nil meter returns the stages as they are.
func (m *Meter) Before(stages []program.Stage) []program.Stage {
	if m == nil {
		return stages
	}
	own := program.NewStage(program.Spec{Name: StageName, Build: m.build})
	return append([]program.Stage{own}, stages...)
}

func (m *Meter) build(b *program.Builder) error {
	m.params = meterParams{
		raw:        describeSamples(b, b.Cameras()[m.camera].Image),
		statistics: typed.Alloc[statistics](b, 1),
		summary:    typed.Shared[summary](b, 1),
		columns:    int32(min((m.layout.Width+1)/2, maxGridColumns)),
		rows:       int32(min((m.layout.Height+1)/2, maxGridRows)),
		spareBits:  int32(pixfmt.SamplesOf(m.layout).Spare),
	}
	p := &m.params
	if p.spareBits > 0 && m.layout.Sensor.Alignment == pixfmt.AutoAlign {
		p.autoAlign = 1
	}
	if m.layout.Sensor.AutoBalance && p.raw.isBayer != 0 {
		p.autoBalance = 1
	}
	b.Tune(m.camera, p.raw.tuning)

	if b.OnGPU() {
		b.MeasuresOnly()
		b.Launch(ptx, "meter_measure", [2]int{int(p.columns), int(p.rows)}, [2]int{32, 4}, *p)
		b.Launch(ptx, "meter_adapt", [2]int{1, 1}, [2]int{1, 1}, *p)
		return nil
	}
	onCPU := newCPUMeter(p)
	b.Run(func() error {
		onCPU.measure()
		onCPU.adapt()
		return nil
	})
	return nil
}

// Read returns the mean light of the latest frame, from 0 for black to 1 for white. It also logs
// what that frame shows about the alignment.
func (m *Meter) Read() float64 {
	p := &m.params
	s := typed.View[summary](p.summary)[0]
	if p.spareBits > 0 {
		m.noteAlignment(s)
	}

	if p.autoAlign != 0 && m.detectedAlignment == "" {
		// If the samples were in the low bits, the sensor's noise would have shown it. So they are
		// probably dark samples in the high bits. Reporting darkness raises the exposure, which
		// settles the question.
		return 0
	}
	return float64(s.light) / (pixelsPerCell * maxLight * float64(p.columns*p.rows))
}

func (m *Meter) noteAlignment(s summary) {
	configured := m.layout.Sensor.Alignment
	automatic := configured == pixfmt.AutoAlign

	if s.msbWords == s.lsbWords {
		if automatic && m.detectedAlignment == "" && s.light > 0 && !m.warned {
			m.warned = true
			m.log.Warn("the frames do not yet show where their samples lie in 16 bits, so V4L2's rule is assumed; " +
				"if the picture is too bright, set the sensor's alignment to msb, and else to lsb")
		}
		return
	}

	detected := pixfmt.LSB
	if s.msbWords > s.lsbWords {
		detected = pixfmt.MSB
	}
	if automatic && m.detectedAlignment == "" {
		m.log.Info("found where the samples lie in their 16 bits", zap.String("alignment", detected))
	}
	if !automatic && detected != configured && !m.warned {
		m.warned = true
		m.log.Warn("the frames contradict the sensor's alignment, so the picture is wrong; set it to auto",
			zap.String("alignment", configured), zap.String("found", detected))
	}
	m.detectedAlignment = detected
}
