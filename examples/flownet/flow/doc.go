// Package flow reads, writes, draws and scores optical flow fields, and reads the frames they belong to.
//
// Flow maps frame 1 to frame 2 in pixels, u to the right and v down. Frames and fields are planar
// float32 slices, top row first, so they can back a channels-first tensor as they are.
//
// The readers take files of up to 1 GiB and 2²⁶ pixels. Their errors name the file.
package flow
