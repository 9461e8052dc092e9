// Package lower turns an ONNX graph into a few kinds of operation on strided
// views of float32 memory. Shapes and constants are folded, activations and
// residuals join their convolution, and an operator that only rearranges elements
// usually leaves no operation at all.
//
// Whole numbers are held as float32 too, which is exact for any index that fits.
package lower

// Plan is a network, lowered for one shape of input.
type Plan struct {
	Input   View
	Outputs []View
	// Ops are in an order in which each follows those that write what it reads.
	// No element is written twice.
	Ops []*Op
}

// Kind says what an [Op] does. A row is a view's last axis.
type Kind int

// The kinds. Up to TopK, all of an Op's views have the same shape, but for their rows.
const (
	// Map applies Steps to each element of In[0]. It has no rows.
	Map Kind = iota
	// Gather picks from each row of In[0] the element that In[1] names.
	Gather
	// Dot multiplies the rows of In[0] and In[1], and sums each.
	Dot
	// Sum and Largest reduce each row.
	Sum
	Largest
	Softmax
	// TopK writes each row's largest values to Out[0], and their indices to Out[1].
	TopK

	// These work on images of the shape 1, C, H, W. A pixel's channels are
	// neighbours, and in In[0] they can be read four at a time: those past the last
	// are zero. In[1], if there is one, is added to the result.
	Conv
	Depthwise
	MaxPool
	AveragePool
)

// Limits of one [Op].
const (
	MaxRank     = 6 // without the rows
	MaxOperands = 4
	MaxSteps    = 8
	MaxTopK     = 4096
)

// Op is the work of one kernel.
type Op struct {
	Name    string // of the node that it began as
	Kind    Kind
	In, Out []View
	Steps   []Step

	Window Window
	// Weights are by output channel, then row, column and input channel.
	Weights, Bias []float32
	Activation    Activation
}

// Window is the part of an image that makes one pixel. Each pair is y, x.
type Window struct {
	Size, Stride, Dilation [2]int
	Pad                    [2]int // before the first pixel
	PadEnd                 [2]int
	CountPad               bool // an average counts the padding
}

// Activation follows a convolution's bias. It is a function without an operand,
// or else [Leaky]: negative values are multiplied by Slope, and all are then
// held between Low and High.
type Activation struct {
	Function         Function
	Slope, Low, High float32
}

// Step is one function in a chain. Its second argument is In[Operand], or Value
// if Operand is negative.
type Step struct {
	Function Function
	Operand  int
	Value    float32
}
