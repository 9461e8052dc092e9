package lower

import (
	"math"
	"slices"

	"github.com/zerocam/zerocam/internal/infer/onnx"
)

// opSiLU is not an ONNX operator. Exporters write SiLU as a Sigmoid and a Mul.
const opSiLU = "Sigmoid+Mul"

// simplify returns the nodes that the outputs need, with each gated activation as one node.
// It also returns how many nodes read each name's elements.
func simplify(model *onnx.Model) (nodes []onnx.Node, readers map[string]int) {
	needed := map[string]bool{}
	readers = map[string]int{}
	for _, output := range model.Outputs {
		needed[output.Name] = true
		// The stage reads an output too, so nothing may be fused into its producer.
		readers[output.Name] = 2
	}
	isNeeded := func(name string) bool { return needed[name] }

	for _, n := range slices.Backward(joinPatterns(model)) {
		if !slices.ContainsFunc(n.Outputs, isNeeded) {
			continue
		}
		nodes = append(nodes, n)

		for _, name := range n.Inputs {
			if name == "" {
				continue
			}
			needed[name] = true
			if n.Op != "Shape" {
				readers[name]++
			}
		}
	}

	slices.Reverse(nodes)
	return nodes, readers
}

// joinPatterns replaces x·Sigmoid(x) by SiLU, x·HardSigmoid(x) by HardSwish, and norms by one node each.
func joinPatterns(model *onnx.Model) []onnx.Node {
	finder := nodeFinder{producers: map[string]onnx.Node{}, constants: model.Constants}

	joined := make([]onnx.Node, len(model.Nodes))
	for i, n := range model.Nodes {
		joined[i] = finder.joinTokenNorm(joinGate(n, finder.producers))
		for _, name := range n.Outputs {
			finder.producers[name] = n
		}
	}
	return joined
}

func joinGate(n onnx.Node, producers map[string]onnx.Node) onnx.Node {
	if n.Op != "Mul" || n.Domain != "" || len(n.Inputs) != 2 {
		return n
	}

	for i, name := range n.Inputs {
		gate := producers[name]
		otherInput := n.Inputs[1-i]
		if gate.Domain != "" || len(gate.Inputs) != 1 || gate.Inputs[0] != otherInput {
			continue
		}

		if activation := gatedActivation(gate); activation != "" {
			n.Op = activation
			n.Inputs = gate.Inputs
			break
		}
	}
	return n
}

// gatedActivation returns the operator that multiplies x by gate(x), or "" if there is none.
func gatedActivation(gate onnx.Node) string {
	if gate.Op == "Sigmoid" {
		return opSiLU
	}

	// The tolerance allows for a model that has rounded the slope to float16.
	slopeIsSixth := math.Abs(float64(gate.Float("alpha", 0))-1.0/6) < 1e-4
	if gate.Op == "HardSigmoid" && slopeIsSixth && gate.Float("beta", 0.5) == 0.5 {
		return "HardSwish"
	}
	return ""
}
