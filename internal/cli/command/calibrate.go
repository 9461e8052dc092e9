package command

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/zerocam/zerocam/capture"
	"github.com/zerocam/zerocam/internal/cli/calibrate"
	"github.com/zerocam/zerocam/internal/config/secret"
	"github.com/zerocam/zerocam/internal/geometry/board"
	"github.com/zerocam/zerocam/internal/geometry/lens/optics"
	"github.com/zerocam/zerocam/internal/sink/web"
	"github.com/zerocam/zerocam/internal/usererr"
)

// rosName matches the names that ROS allows for a camera.
var rosName = regexp.MustCompile(`^[A-Za-z0-9_]{1,64}$`)

// calibrateFlags holds the flags of "zerocam calibrate".
type calibrateFlags struct {
	sources    []string
	board      string
	model      string
	output     string
	overwrite  bool
	name       string
	printBoard string

	// mode holds the settings that all sources share.
	mode         capture.Config
	passwordFile string
	listen       string
	tokenFile    string
}

func newCalibrateCommand() *cobra.Command {
	var flags calibrateFlags
	command := &cobra.Command{
		Use:   "calibrate",
		Short: "Calibrate a camera or a stereo pair with a chessboard or a ChArUco board",
		Example: `  zerocam calibrate --board chessboard:9x6:0.025 --print-board board.pdf
  zerocam calibrate --board chessboard:9x6:0.025 --source /dev/video0 --output door.yaml
  zerocam calibrate --board charuco:8x8:0.0254:0.01905:DICT_4X4_1000 --source photos --output door.yaml
  zerocam calibrate --board chessboard:9x6:0.025 --source wide.mp4 --lens-model equidistant --output wide.yaml
  zerocam calibrate --board chessboard:9x6:0.025 --source 'left*.jpg' --source 'right*.jpg' --output pair.yaml`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return fmt.Errorf("unexpected argument %q; give pictures as a folder, or as a pattern in quotes", args[0])
			}
			return nil
		},
		RunE: flags.run,
	}
	flags.define(command.Flags())
	command.MarkFlagsMutuallyExclusive("source", "print-board")
	command.MarkFlagsRequiredTogether("source", "output")
	return command
}

func (f *calibrateFlags) define(set *pflag.FlagSet) {
	set.SortFlags = false
	set.StringArrayVar(&f.sources, "source", nil,
		"`SOURCE` of the views: a camera, a video, or a folder or pattern of pictures; twice for a pair, the left first")
	set.StringVar(&f.board, "board", "",
		"the `BOARD`, in metres: chessboard:CORNERSxCORNERS:SQUARE or charuco:SQUARESxSQUARES:SQUARE:MARKER:DICTIONARY")
	set.StringVar(&f.model, "lens-model", string(optics.BrownConrady),
		"lens `MODEL` to fit: brown_conrady, or equidistant for a fisheye")
	set.StringVar(&f.output, "output", "",
		"write the calibration to this YAML `FILE`")
	set.BoolVar(&f.overwrite, "overwrite", false,
		"replace files that exist")
	set.StringVar(&f.name, "camera-name", "camera",
		"`NAME` of the camera in the file, for ROS")
	set.StringVar(&f.printBoard, "print-board", "",
		"only write the board at its true size to this PDF `FILE`")

	set.IntVar(&f.mode.Width, "width", 0,
		"frame width of a camera in `PIXELS`")
	set.IntVar(&f.mode.Height, "height", 0,
		"frame height of a camera in `PIXELS`")
	set.Float64Var(&f.mode.FPS, "fps", 0,
		"frame `RATE` of a camera")
	set.StringVar(&f.mode.Format, "format", "",
		"pixel `FORMAT` of a camera, such as YUYV")
	set.BoolVar(&f.mode.Realtime, "realtime", false,
		"treat a pipe or a video as a live camera")
	set.StringVar(&f.passwordFile, "password-file", "",
		"`FILE` with the password of a network camera")
	set.StringVar(&f.listen, "listen", "127.0.0.1:8080",
		"serve a live camera's page at this `ADDRESS`")
	set.StringVar(&f.tokenFile, "token-file", "",
		"`FILE` with the page's token, which is required if other machines can reach it")
}

func (f *calibrateFlags) run(command *cobra.Command, _ []string) error {
	isGiven := command.Flags().Changed
	if !isGiven("board") || (!isGiven("source") && !isGiven("print-board")) {
		return usererr.Inputf("give --board, and either --source and --output or --print-board; see '%s --help'",
			command.CommandPath())
	}
	b, err := board.Parse(f.board)
	if err != nil {
		return err
	}
	if isGiven("print-board") {
		return calibrate.PrintBoard(b, f.printBoard, f.overwrite, command.OutOrStdout())
	}

	encoder := zapcore.NewConsoleEncoder(zapcore.EncoderConfig{MessageKey: "message"})
	log := zap.New(zapcore.NewCore(encoder, zapcore.Lock(os.Stderr), zap.InfoLevel))
	options, err := f.options(log)
	if err != nil {
		return usererr.Input(err)
	}
	options.Board = b
	options.Report = command.OutOrStdout()
	options.Page.AnyPort = !isGiven("listen")

	ctx, stop := signal.NotifyContext(command.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	return calibrate.Run(ctx, options)
}

func (f *calibrateFlags) options(log *zap.Logger) (options calibrate.Options, err error) {
	options = calibrate.Options{Output: f.output, Overwrite: f.overwrite, Name: f.name, Log: log}
	if f.output == "" || f.output == "-" {
		return options, errors.New("--output needs the name of a file")
	}
	if !rosName.MatchString(f.name) {
		return options, errors.New("--camera-name may have up to 64 letters, digits and underscores")
	}
	options.Model, err = optics.ParseModel(f.model)
	if err != nil {
		return options, fmt.Errorf("--lens-model must be brown_conrady or equidistant, not %.40q", f.model)
	}

	source := f.mode
	if f.passwordFile != "" {
		source.Password, err = secret.ReadPassword(f.passwordFile)
		if err != nil {
			return options, err
		}
	}
	for _, name := range f.sources {
		source.Source = name
		options.Sources = append(options.Sources, source)
	}

	options.Page, err = f.page(log)
	return options, err
}

func (f *calibrateFlags) page(log *zap.Logger) (page web.Options, err error) {
	const maxViewers = 8
	page = web.Options{MaxViewers: maxViewers, Log: log}
	page.Address, err = web.ParseAddress(f.listen)
	if err != nil {
		return page, fmt.Errorf("--listen: %w", err)
	}
	if f.tokenFile == "" {
		if !page.Address.Loopback() {
			return page, fmt.Errorf("--listen: other machines could watch the camera at %s; give --token-file", page.Address)
		}
		return page, nil
	}

	page.Token, err = web.ReadToken(f.tokenFile)
	return page, err
}
