package family

import (
	"slices"

	"github.com/zerocam/zerocam/internal/infer/onnx"
)

// A classifier's scores come from a linear layer, a pool, a softmax or a sigmoid. It does not end in these.
var (
	normalisations = []string{"BatchNormalization", "InstanceNormalization", "LayerNormalization", "LpNormalization"}
	rectifiers     = []string{"LeakyRelu", "PRelu", "Relu"}
)

// EmbeddingSign says what shows that the output with an index is an embedding, and not the scores of classes.
// It returns "" if nothing does. An embedding that comes straight from a linear layer looks like logits.
func EmbeddingSign(model *onnx.Model, output int) string {
	last := sourceOf(model, model.Outputs[output].Name)
	switch {
	case slices.Contains(normalisations, last.Op) || dividesByLength(model, last):
		return "it ends in a normalisation"
	case slices.Contains(rectifiers, last.Op) || isSpelledOutPRelu(model, last):
		return "it ends in a ReLU"
	}
	return ""
}

// dividesByLength matches x/|x| as PyTorch exports it, and x·(1/|x|) as TensorFlow does.
func dividesByLength(model *onnx.Model, node onnx.Node) bool {
	if (node.Op != "Div" && node.Op != "Mul") || len(node.Inputs) != 2 {
		return false
	}

	// These lie between the sum of the squares and the division.
	between := []string{"Add", "Expand", "Max", "Reciprocal"}
	length := sourceOf(model, node.Inputs[1])
	for slices.Contains(between, length.Op) && len(length.Inputs) > 0 {
		length = sourceOf(model, length.Inputs[0])
	}
	return length.Op == "ReduceL2" || length.Op == "Sqrt"
}

// isSpelledOutPRelu matches Relu(x) + slope·Relu(-x), as Keras exports it.
func isSpelledOutPRelu(model *onnx.Model, node onnx.Node) bool {
	return node.Op == "Add" && len(node.Inputs) == 2 &&
		sourceOf(model, node.Inputs[0]).Op == "Relu" &&
		sourceOf(model, node.Inputs[1]).Op == "Mul"
}
