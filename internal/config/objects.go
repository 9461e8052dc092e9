package config

import (
	"errors"
	"image"

	"github.com/zerocam/zerocam/internal/config/schema"
	"github.com/zerocam/zerocam/internal/program"
	"github.com/zerocam/zerocam/kernels"
	"github.com/zerocam/zerocam/pipeline"
)

// objects leaves its defaults to [kernels.Objects].
type objects struct {
	Model         string      `key:"model" required:""`
	Layout        modelLayout `key:"layout" default:"auto"`
	Labels        string      `key:"labels"`
	Classes       []string    `key:"classes"`
	Score         float64     `key:"score" above:"0" max:"1"`
	IoU           float64     `key:"iou" above:"0" max:"1"`
	ClassAgnostic bool        `key:"class_agnostic" default:"false"`
	MaxDetections int         `key:"max_detections" min:"1" max:"10000"`
	Region        [4]int      `key:"region"`
	Every         int         `key:"every" default:"1" min:"1"`
	OnMotion      bool        `key:"on_motion" default:"false"`
	Width         int         `key:"width" min:"1" max:"8192"`
	Height        int         `key:"height" min:"1" max:"8192"`
	Fit           string      `key:"fit" oneof:"letterbox top_left stretch"`
	Pad           *int        `key:"pad" min:"0" max:"255"`
	ChannelOrder  string      `key:"channel_order" oneof:"rgb bgr"`
	Mean          []float64   `key:"mean"`
	Std           []float64   `key:"std"`
	Engine        string      `key:"engine" default:"auto" oneof:"auto cuda onnxruntime"`
	Provider      string      `key:"provider" default:"auto" oneof:"auto cpu cuda tensorrt"`
	Threads       int         `key:"threads" min:"1" max:"256"`
}

func (o *objects) build(c *checker, at schema.Path) (kernels.Stage, bool) {
	options := kernels.ObjectsOptions{
		Model: c.input(at.Key("model"), o.Model), Layout: string(o.Layout), Labels: c.input(at.Key("labels"), o.Labels),
		Score: o.Score, IoU: o.IoU, ClassAgnostic: o.ClassAgnostic, MaxDetections: o.MaxDetections,
		Region: o.region(c, at.Key("region")), Every: o.Every, OnMotion: o.OnMotion,
		Width: o.Width, Height: o.Height, Fit: o.Fit, Pad: o.Pad, ChannelOrder: o.ChannelOrder,
		Engine: o.Engine, Provider: o.Provider, Threads: o.Threads,
	}
	if c.sound(at, "classes", "labels") {
		options.Classes = o.Classes
	}
	if c.sound(at, "mean", "std") {
		options.Mean, options.Std = o.Mean, o.Std
	}
	o.checkEngine(c, at)
	if options.Model == "" {
		return kernels.Stage{}, false
	}
	stage, err := kernels.Objects(options)
	c.blameOption(at, err)
	return stage, err == nil
}

func (o *objects) plain() (kernels.Stage, error) { //nolint:unparam // as stageSettings has it
	spec := program.Spec{Name: "objects", Detects: true, Build: func(*program.Builder) error {
		return errors.New("no model is loaded")
	}}
	if o.OnMotion {
		spec.Follows = "motion"
	}
	return program.NewStage(spec), nil
}

func (o *objects) region(c *checker, at schema.Path) image.Rectangle {
	if !c.Given(at) || !c.Sound(at) || !c.checkRectangle(at, o.Region) {
		return image.Rectangle{}
	}
	return rectangle(o.Region)
}

func (o *objects) checkEngine(c *checker, at schema.Path) {
	if o.Engine == "cuda" {
		c.refuse(at, "is for the engine onnxruntime; remove one or the other", "threads")
	}
	if c.settings.Backend != pipeline.CPU {
		return
	}
	const why = "needs the GPU, but the backend is cpu; remove one or the other"
	if o.Engine == "cuda" {
		c.refuse(at, why, "engine")
	}
	if o.Provider == "cuda" || o.Provider == "tensorrt" {
		c.refuse(at, why, "provider")
	}
}
