package config

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/zerocam/zerocam/internal/config/schema"
)

// latestVersion is also the bound of the key in [settings].
const latestVersion = 1

// laterVersion finds the one problem of a config for a newer zerocam, whose other
// keys would mislead. Any other fault of the key is left to the schema.
func laterVersion(root *yaml.Node) []schema.Problem {
	if root.Kind != yaml.MappingNode {
		return nil
	}
	for pair := range slices.Chunk(root.Content, 2) {
		if !strings.EqualFold(strings.TrimSpace(pair[0].Value), "version") {
			continue
		}
		if version, _ := schema.Number(pair[1].Value); version > latestVersion {
			return []schema.Problem{{Line: pair[0].Line, Path: "version", Message: fmt.Sprintf(
				"this config is of version %v, and this zerocam reads version %d; use a newer zerocam", version, latestVersion)}}
		}
	}
	return nil
}
