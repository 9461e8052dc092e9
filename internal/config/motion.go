package config

import (
	"github.com/zerocam/zerocam/internal/config/schema"
	"github.com/zerocam/zerocam/kernels"
)

// motion leaves its defaults to [kernels.Motion].
type motion struct {
	Width        int            `key:"width" min:"1" max:"4096"`
	Height       int            `key:"height" min:"1" max:"4096"`
	Threshold    int            `key:"threshold" min:"1" max:"255"`
	MinArea      int            `key:"min_area" min:"1"`
	LearningRate float64        `key:"learning_rate" above:"0" max:"1"`
	SettleFrames int            `key:"settle_frames" min:"1" max:"65535"`
	LightChange  float64        `key:"light_change" above:"0" max:"1"`
	Mask         string         `key:"mask"`
	Ignore       [][][2]float64 `key:"ignore"`
}

func (m *motion) build(c *checker, at schema.Path) (kernels.Stage, bool) {
	options := kernels.MotionOptions{
		Width: m.Width, Height: m.Height, Threshold: m.Threshold, MinArea: m.MinArea,
		LearningRate: m.LearningRate, SettleFrames: m.SettleFrames, LightChange: m.LightChange,
		Mask: c.input(at.Key("mask"), m.Mask), Ignore: m.polygons(c, at.Key("ignore")),
	}
	stage, err := kernels.Motion(options)
	if err != nil {
		c.blameOption(at, err)
	}
	return stage, err == nil
}

func (*motion) plain() (kernels.Stage, error) { return kernels.Motion(kernels.MotionOptions{}) }

// polygons returns those that are right.
func (m *motion) polygons(c *checker, at schema.Path) (polygons [][][2]float64) {
	for i, points := range m.Ignore {
		switch {
		case !c.Sound(at.Index(i)):
		case len(points) < 3:
			c.Addf(at.Index(i), "a polygon needs at least 3 points, not %d; write [[x, y], [x, y], [x, y]]", len(points))
		default:
			polygons = append(polygons, points)
		}
	}
	return polygons
}
