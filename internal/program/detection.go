package program

// Detection is one thing that a stage found.
type Detection struct {
	Kind  string  // "motion", "object", or a name of the stage's own choosing
	Label string  // optional
	Class int     // of an object, as its model counts them
	Score float32 // optional
	// Box is x, y, width and height, in pixels of the remapped image, with pixel
	// centres on whole numbers.
	Box [4]float32
	// Stage is the name of the stage that found it. The pipeline sets it.
	Stage string
}
