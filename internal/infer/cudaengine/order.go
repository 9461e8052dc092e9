package cudaengine

import (
	"math/big"
	"slices"

	"github.com/zerocam/zerocam/internal/infer/lower"
)

// order says which of a plan's Ops must wait for which, by their indices.
type order struct {
	// after lists what an Op waits for, latest first, less what those wait for anyway.
	after [][]int
	// earlier has a bit for each Op that is sure to have ended when this one starts.
	earlier []big.Int
}

func newOrder(ops []*lower.Op) *order {
	type write struct {
		op   int
		view lower.View
	}
	o := &order{after: make([][]int, len(ops)), earlier: make([]big.Int, len(ops))}
	writes := map[*lower.Block][]write{}
	for i, op := range ops {
		var sources []int
		for _, in := range op.In {
			for _, w := range writes[blockOf(in)] {
				if w.view.Overlaps(in) {
					sources = append(sources, w.op)
				}
			}
		}
		slices.Sort(sources)
		for _, source := range slices.Backward(sources) {
			if earlier := &o.earlier[i]; !o.precedes(source, i) {
				o.after[i] = append(o.after[i], source)
				earlier.SetBit(earlier.Or(earlier, &o.earlier[source]), source, 1)
			}
		}
		for _, out := range op.Out {
			writes[blockOf(out)] = append(writes[blockOf(out)], write{i, out})
		}
	}
	return o
}

func (o *order) precedes(a, b int) bool { return o.earlier[b].Bit(a) == 1 }

func blockOf(v lower.View) *lower.Block {
	block, _, _ := v.Locate()
	return block
}
