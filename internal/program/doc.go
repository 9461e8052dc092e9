// Package program turns a camera's stages into work that is prepared once and then replayed for
// each frame, on the GPU or on the CPU.
//
// [New] calls each stage's Build function with a [Builder], which allocates the stage's memory and
// records its kernel launches or Go functions. [Program.Run] replays that work on one frame.
//
// A [Stage] is the definition, which cameras can share. A step is one stage's recorded work in one
// program.
//
// On the GPU, a frame goes through these parts in order:
//
//   - upload.go copies the frame to the GPU. footprint.go limits that to what the stages read.
//   - bands.go runs a large first kernel in bands of rows, while the rest of the frame arrives.
//   - segment.go launches the stages, as one CUDA graph where possible.
//   - readback.go copies an image back to the host, if a sink wants it.
//
// A rig's program reads a frame of each of several cameras. rig.go has what is special to it.
//
// Start reading at program.go and gpu.go. The CPU backend is cpu.go.
package program
