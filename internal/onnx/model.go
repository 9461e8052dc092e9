// Package onnx reads ONNX model files.
package onnx

// Model is a model file's content. It is read-only, so cameras can share it.
type Model struct {
	Path string
	// Digest tells models apart by their content, external weights included.
	Digest   [32]byte
	Opset    int // of the standard operators
	Producer string
	Metadata map[string]string

	// Inputs leaves out those that are constants too.
	Inputs, Outputs []Value
	// Nodes are in an order in which each follows those whose outputs it reads.
	Nodes     []Node
	Constants map[string]*Tensor
}

// Value is a declared input or output.
type Value struct {
	Name string
	Type Type
	// Shape holds -1 for a size that the model leaves open. It is nil if even the
	// rank is open.
	Shape []int
}

// Node is one use of an operator.
type Node struct {
	Name, Op string
	Domain   string // "" for the standard operators
	// An input or output that is left out is "".
	Inputs, Outputs []string
	Attributes      map[string]Attribute
}

// Attribute is a node's setting. A single number is a list of one.
type Attribute struct {
	Ints   []int64
	Floats []float32
	Text   string
	Tensor *Tensor
}

// Tensor is a constant.
type Tensor struct {
	Type  Type
	Shape []int
	// Data holds the elements, little-endian and row by row. For a type with a size,
	// its length is what the shape demands.
	Data []byte
}
