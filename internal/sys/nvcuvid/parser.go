package nvcuvid

import (
	"image"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/ebitengine/purego"
)

// Codec is a way to compress video.
type Codec uint32

// The codecs.
const (
	H264 Codec = codecH264
	HEVC Codec = codecHEVC
)

// Format is what a stream's sequence parameter set says.
type Format struct {
	Codec Codec
	// Size is that of the coded pictures, and Visible is the part of them that is to be shown.
	Size    image.Point
	Visible image.Rectangle
	// LumaBits and ChromaBits are the depths of the samples.
	LumaBits   int
	ChromaBits int
	Is420      bool
	// IsInterlaced is set if a frame can be coded as two fields.
	IsInterlaced bool
	// Surfaces is how many decoded pictures a decoder has to hold.
	Surfaces int
}

// Picture is a parsed picture. It is valid only during [Handler.OnPicture].
type Picture struct {
	// Surface is the index of the decoder's surface that is to receive the picture.
	Surface int
	// Order is the picture order count. It rises in the order of showing, and can start anew at a key frame.
	Order int

	params unsafe.Pointer
}

// Handler is told what a [Parser] finds. Its methods run inside [Parser.Parse], which returns their error.
type Handler interface {
	// OnSequence comes before the first picture, and when the format changes. It returns how many surfaces
	// the decoder has.
	OnSequence(Format) (surfaces int, err error)
	// OnPicture comes in the order of decoding.
	OnPicture(Picture) error
	// OnDisplay comes in the order of showing. After it, the parser may give the surface to another picture.
	OnDisplay(surface int)
}

// Parser parses one stream. Its owner must close it. One goroutine at a time may use it.
type Parser struct {
	handle  uintptr
	id      uintptr
	codec   Codec
	handler Handler
	packet  packet
	// handlerErr is the handler's error in the current call of Parse.
	handlerErr error
}

// purego can make only 2,000 callbacks, and never frees one. So all parsers share these three, which find
// their parser by its id.
var (
	sequenceCallback = sync.OnceValue(func() uintptr { return purego.NewCallback(onSequence) })
	pictureCallback  = sync.OnceValue(func() uintptr { return purego.NewCallback(onPicture) })
	displayCallback  = sync.OnceValue(func() uintptr { return purego.NewCallback(onDisplay) })

	parsersByID  sync.Map
	lastParserID atomic.Uintptr
)

// A callback returns one of these.
const (
	callbackFailed    = 0
	callbackSucceeded = 1
)

// NewParser returns a parser that passes on each picture, however damaged it is, and adds no delay to the
// one that the stream states.
func NewParser(codec Codec, handler Handler) (*Parser, error) {
	const anyDamage = 100 // per cent

	p := &Parser{id: lastParserID.Add(1), codec: codec, handler: handler}
	params := parserParams{
		codec:          uint32(codec),
		surfaces:       1, // until OnSequence
		errorThreshold: anyDamage,
		displayDelay:   0,
		userData:       p.id,
		onSequence:     sequenceCallback(),
		onPicture:      pictureCallback(),
		onDisplay:      displayCallback(),
	}
	err := createParser.call(uintptr(unsafe.Pointer(&p.handle)), uintptr(unsafe.Pointer(&params)))
	if err != nil {
		return nil, err
	}
	parsersByID.Store(p.id, p)
	return p, nil
}

// Parse takes the NAL units of exactly one picture, with start codes. So the parser need not wait for the
// next picture to find the end of this one.
func (p *Parser) Parse(picture []byte) error {
	p.handlerErr = nil
	p.packet = packet{
		flags:   packetEndOfPicture,
		size:    uint64(len(picture)),
		payload: unsafe.SliceData(picture),
	}
	err := parseData.call(p.handle, uintptr(unsafe.Pointer(&p.packet)))
	p.packet = packet{}

	if p.handlerErr != nil {
		return p.handlerErr
	}
	return err
}

// Close frees the parser. It may be called on nil.
func (p *Parser) Close() error {
	if p == nil {
		return nil
	}
	defer parsersByID.Delete(p.id)
	return destroyParser.call(p.handle)
}

func parserOf(id uintptr) *Parser {
	parser, _ := parsersByID.Load(id)
	return parser.(*Parser)
}

func onSequence(id uintptr, format *videoFormat) uintptr {
	p := parserOf(id)
	surfaces, err := p.handler.OnSequence(Format{
		Codec:      Codec(format.codec),
		Size:       image.Pt(int(format.codedWidth), int(format.codedHeight)),
		Visible:    image.Rect(int(format.left), int(format.top), int(format.right), int(format.bottom)),
		LumaBits:   int(format.lumaDepthMinus8) + 8,
		ChromaBits: int(format.chromaDepthMinus8) + 8,
		Is420:      format.chroma == chroma420,
		// HEVC codes a field as a picture of its own.
		IsInterlaced: format.progressive == 0 && p.codec == H264,
		Surfaces:     int(format.minSurfaces),
	})
	if err != nil {
		p.handlerErr = err
		return callbackFailed
	}
	return uintptr(surfaces)
}

func onPicture(id uintptr, params unsafe.Pointer) uintptr {
	p := parserOf(id)
	if p.handlerErr != nil {
		return callbackFailed
	}

	picture := Picture{params: params}
	if p.codec == H264 {
		h264 := (*h264PictureParams)(params)
		picture.Surface = int(h264.surface)
		picture.Order = int(min(h264.order[0], h264.order[1]))
	} else {
		hevc := (*hevcPictureParams)(params)
		picture.Surface = int(hevc.surface)
		picture.Order = int(hevc.order)
	}

	p.handlerErr = p.handler.OnPicture(picture)
	if p.handlerErr != nil {
		return callbackFailed
	}
	return callbackSucceeded
}

func onDisplay(id uintptr, info *displayInfo) uintptr {
	parserOf(id).handler.OnDisplay(int(info.surface))
	return callbackSucceeded
}
