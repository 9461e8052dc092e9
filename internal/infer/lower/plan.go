// Package lower turns an ONNX graph into a few kinds of operation on strided
// views of memory. Shapes and constants are folded, activations and
// residuals join their convolution, and an operator that only rearranges elements
// usually leaves no operation at all.
//
// Whole numbers are held as float32 too, which is exact for any index that fits.
//
// Start with the types in this file, then read [Lower] and the table in operators.go.
package lower

// Plan is a network, lowered for one shape of input.
type Plan struct {
	Input   View
	Outputs []View
	// Ops are ordered so that each comes after those that write what it reads.
	// No element is written twice.
	Ops []*Op
}

// Kind says what an [Op] does. A row is a view's last axis.
type Kind int

// These are the kinds. Up to TopK, all of an Op's views have the same shape, apart from their rows.
const (
	// Map applies Steps to each element of In[0]. It has no rows.
	Map Kind = iota
	// Gather picks from each row of In[0] the element that In[1] names.
	Gather
	// Sample takes each row of In[0] for a plane of Window.Size. It interpolates that at the x and y in the
	// row of In[1], which run from -1 to 1.
	Sample
	// Dot multiplies the rows of In[0] and In[1], and sums each.
	Dot
	// Sum and Largest reduce each row, and divide the result by Divisor.
	Sum
	Largest
	Softmax
	// Normalize divides each row by the root of Epsilon plus its mean square, after subtracting its mean if Centre
	// is set. It then multiplies by In[1] and adds In[2], if there are such.
	Normalize
	// SoftmaxDot multiplies the softmax of each row of In[0] with the row of In[1], and sums it.
	SoftmaxDot
	// TopK writes each row's largest values to Out[0], and their indices to Out[1].
	TopK

	// Attention takes queries, keys and values of the shape 1, heads, tokens, size. It computes
	// softmax(Scale·queries·keysᵀ)·values for each head. Its rows can be read in whole vectors.
	Attention

	// These slide a [Window] over an image of the shape 1, C, H, W. A pixel's channels lie side by
	// side. Those of In[0] can be read in whole vectors, because zeros follow the last channel.
	// In[1], if there is one, is a residual that is added after the activation.
	Conv
	Depthwise
	MaxPool
	AveragePool
)

// IsWindow reports whether the kind slides a window over an image.
func (k Kind) IsWindow() bool {
	return k >= Conv
}

// These are the limits of one [Op].
const (
	MaxRank     = 6 // without the rows
	MaxOperands = 4
	MaxSteps    = 8
	MaxTopK     = 4096
)

// Op is the work of one kernel.
type Op struct {
	// Name is the name of the node from which the Op was first made.
	Name string
	// Output is the name of that node's first output, which is unique in the model.
	Output string
	Kind   Kind
	In     []View
	Out    []View
	Steps  []Step
	Scale  float32

	Divisor float32
	Centre  bool
	Epsilon float32

	Window Window
	// Weights are ordered by output channel, then by row, column and input channel.
	Weights    []float32
	Bias       []float32
	Activation Activation

	// tokenShape is the shape in which the model sees the output of a Conv that is a linear layer.
	tokenShape []int
}

// Window is the part of an image from which one output pixel is computed. Each pair is y, x.
type Window struct {
	Size     [2]int
	Stride   [2]int
	Dilation [2]int
	// Pad is the padding before the first pixel, and PadEnd that after the last.
	Pad    [2]int
	PadEnd [2]int
	// CountPad is set if an average counts the padding.
	CountPad bool
}

// Extent returns how many pixels the window spans along an axis.
func (w *Window) Extent(axis int) int {
	return (w.Size[axis]-1)*w.Dilation[axis] + 1
}

// Activation is applied after a convolution's bias. Its Function either has no operand, or is
// [Leaky]. In that case negative values are multiplied by Slope, and the result is then clamped
// between Low and High.
type Activation struct {
	Function Function
	Slope    float32
	Low      float32
	High     float32
}

// Step is one function in a chain. Its second argument is In[Operand], or Value
// if Operand is negative.
type Step struct {
	Function Function
	Operand  int
	Value    float32
}
