package heads

import (
	"cmp"
	"slices"
)

// yolov8 gives one decoded box for each cell, and no objectness. So do YOLOv9, YOLO11 and later ones.
// The exporter lays the boxes along the last axis, and some tools transpose that.
var yolov8 = Layout{
	Name:    "yolov8",
	Aliases: []string{"yolov9", "yolo11", "yolov11", "yolo12", "yolov12"},
	Pixels:  ultralyticsPixels,
	Score:   0.25,
	IoU:     0.7, // as in "yolo predict"
	needs:   "one output of 1 x (4 + classes) x boxes, or its transpose",
	match:   matchYOLOv8,
}

func matchYOLOv8(m *Model) *Head {
	boxes, ok := m.onlyMatrix()
	if !ok || !boxes.batched {
		return nil
	}
	if boxesAreColumns(m, boxes) {
		boxes = boxes.transpose()
	}
	classes, ok := m.classCount(boxes.columns, boxColumns)
	if !ok {
		return nil
	}

	head := &Head{
		Box:     BoxCentre,
		Score:   ScoreClass,
		Classes: classes,
		Unit:    inPixels,
		Levels: []Level{{
			Box:        boxes.columnsFrom(0),
			Objectness: Columns{Output: boxes.output}, // ScoreClass does not read it.
			Classes:    boxes.columnsFrom(boxColumns),
			Rows:       boxes.rows,
		}},
		confident: looksLikeYOLOv8(m, boxes, classes),
	}
	m.checkDenseRows(head, boxes)
	return head
}

// boxesAreColumns tells which axis counts the boxes, by the best evidence that there is.
func boxesAreColumns(m *Model, x matrix) bool {
	if x.rows < 0 || x.columns < 0 {
		return x.columns < 0
	}
	if m.isCellCount(x.rows) != m.isCellCount(x.columns) {
		return m.isCellCount(x.columns)
	}

	classes := cmp.Or(m.MetadataClasses, m.UserClasses)
	boxLength := boxColumns + classes
	if classes > 0 && (x.rows == boxLength || x.columns == boxLength) {
		return x.rows == boxLength
	}
	return x.rows < x.columns
}

func looksLikeYOLOv8(m *Model, boxes matrix, classes int) bool {
	onePerCell := m.isCellCount(boxes.rows)
	classCountFits := classes > 0 && classes == cmp.Or(m.MetadataClasses, m.UserClasses)
	if boxes.transposed {
		return onePerCell || classCountFits
	}

	// With the boxes as rows, other layouts differ only by one column. So the user's count of classes
	// is not enough on its own, and the graph must not end as YOLOX's does.
	endsLikeYOLOX := m.isUndecoded(boxes.output) || m.finalOperators(boxes.output)["Exp"]
	hasOnlyClassScores := slices.Equal(m.partsOf(boxes.output), parts{centreAndSize, score})
	// Boxes with an objectness take their sizes from a power of an anchor's.
	hasAnchors := m.finalOperators(boxes.output)["Pow"]
	if onePerCell && hasOnlyClassScores && !hasAnchors && !endsLikeYOLOX {
		return true
	}
	return classCountFits && (onePerCell || m.MetadataClasses > 0) && !endsLikeYOLOX
}
