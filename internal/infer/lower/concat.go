package lower

import "slices"

func init() {
	one("Concat", func(n *node) value {
		var parts []View
		for i := range n.Inputs {
			parts = append(parts, n.in(i).View)
		}
		first := n.in(0)
		return value{View: n.concat(axisOf(n.Int("axis", 1), len(first.Shape)), parts...), Type: first.Type}
	})
	one("Pad", (*node).pad)
}

// concat has the parts made in their places where it can, and copies the rest.
func (n *node) concat(axis int, all ...View) View {
	shape := slices.Clone(all[0].Shape)
	shape[axis] = 0
	var parts []View
	for _, v := range all {
		require(len(v.Shape) == len(shape) && slices.Equal(v.drop(axis).Shape, all[0].drop(axis).Shape), "the shapes %v and %v do not fit", all[0].Shape, v.Shape)
		shape[axis] += v.Shape[axis]
		if v.Shape[axis] > 0 {
			parts = appendPart(parts, v.rooted(), axis)
		}
	}
	if count(shape); len(parts) == 1 {
		return parts[0]
	}
	whole := n.newOutput(shape, func(shape []int) View { return newLike(leader(parts, axis), shape) }, parts...)
	start := 0
	for _, v := range parts {
		if place := whole.slice(axis, start, v.Shape[axis], 1); !adopt(place, v) {
			n.copyTo(place, v)
		}
		start += v.Shape[axis]
	}
	return whole
}

// appendPart joins what a Split has parted.
func appendPart(parts []View, v View, axis int) []View {
	if len(parts) > 0 {
		last := &parts[len(parts)-1]
		size := last.Shape[axis]
		if last.block == v.block && slices.Equal(last.strides, v.strides) && last.offset.plus(v.strides[axis].times(size)) == v.offset {
			*last = last.slice(axis, 0, size+v.Shape[axis], 1)
			return parts
		}
	}
	return append(parts, v)
}

// leader returns the part whose order of axes the whole takes.
func leader(parts []View, axis int) (best View) {
	for _, v := range parts {
		if !v.isConstant() && (best.block == nil || v.Shape[axis] > best.Shape[axis]) {
			best = v
		}
	}
	return best
}

func (n *node) pad() value {
	v := n.in(0)
	require(n.Text("mode", "constant") == "constant", "it pads only with a constant")
	pads, axes := n.list(1, "pads"), axesOf(n.list(3, ""), len(v.Shape))
	if axes == nil {
		axes = span(len(v.Shape))
	}
	require(len(pads) == 2*len(axes), "its pads do not fit the shape %v", v.Shape)
	require(!slices.ContainsFunc(pads, func(size int) bool { return size < 0 }), "it cannot crop by negative pads")
	filler := n.scalar(n.number(2, float64(n.Float("value", 0))))
	padded := v.View
	for i, axis := range axes {
		margin := func(size int) View {
			shape := slices.Clone(padded.Shape)
			shape[axis] = size
			count(shape)
			return filler.broadcast(shape)
		}
		padded = n.concat(axis, margin(pads[i]), padded, margin(pads[len(axes)+i]))
	}
	return value{View: padded, Type: v.Type}
}
