package config

import "github.com/zerocam/zerocam/internal/infer/layout"

// modelLayout implements schema.Vocabulary.
type modelLayout string

func (modelLayout) Words() []string { return append([]string{"auto"}, layout.Names()...) }

func (modelLayout) Parse(text string) (string, bool) {
	if l := layout.Named(text); l != nil {
		return l.Name, true
	}
	return text, false
}
