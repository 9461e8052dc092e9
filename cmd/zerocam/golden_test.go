package main

import (
	"fmt"
	"testing"

	"github.com/spf13/pflag"

	"github.com/zerocam/zerocam/internal/testenv"
)

func TestGoldenCommands(t *testing.T) {
	var lines []string
	for _, command := range newRootCommand().Commands() {
		lines = append(lines, command.Name())
		command.Flags().VisitAll(func(f *pflag.Flag) {
			if f.Hidden {
				return
			}
			line := fmt.Sprintf("%s --%s %s %q", command.Name(), f.Name, f.Value.Type(), f.DefValue)
			if f.Shorthand != "" {
				line += " -" + f.Shorthand
			}
			lines = append(lines, line)
		})
	}
	testenv.Golden(t, "commands", lines)
}
