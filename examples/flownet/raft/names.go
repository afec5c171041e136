package raft

import "strings"

// RenameSmall gives the name in [Small] of a tensor in the authors' checkpoint or in torchvision's.
func RenameSmall(name string) string { return fromTorchvision(name, smallGRU) }

// RenameLarge gives the name in [Large] of a tensor in the authors' checkpoint or in torchvision's, or "" if it has none.
func RenameLarge(name string) string {
	if strings.Contains(name, ".norm3.") { // The authors store this norm twice, also as downsample.1.
		return ""
	}
	return fromTorchvision(name, largeGRU)
}

func fromTorchvision(name string, gru *strings.Replacer) string {
	return encoders.Replace(layers.Replace(gru.Replace(name)))
}

// Each list has pairs of a part of torchvision's name, and what the authors call it.
var (
	smallGRU = strings.NewReplacer("recurrent_block.convgru1.", "gru.")
	largeGRU = strings.NewReplacer(
		"recurrent_block.convgru1.convz", "gru.convz1", "recurrent_block.convgru2.convz", "gru.convz2",
		"recurrent_block.convgru1.convr", "gru.convr1", "recurrent_block.convgru2.convr", "gru.convr2",
		"recurrent_block.convgru1.convq", "gru.convq1", "recurrent_block.convgru2.convq", "gru.convq2",
	)
	layers = strings.NewReplacer(
		"convnormrelu.0.", "conv1.", "convnormrelu.1.", "norm1.",
		"convnormrelu1.0.", "conv1.", "convnormrelu1.1.", "norm1.",
		"convnormrelu2.0.", "conv2.", "convnormrelu2.1.", "norm2.",
		"convnormrelu3.0.", "conv3.",
		"convcorr1.0.", "convc1.", "convcorr2.0.", "convc2.", "convflow1.0.", "convf1.", "convflow2.0.", "convf2.",
		"mask_predictor.convrelu.0.", "update_block.mask.0.", "mask_predictor.conv.", "update_block.mask.2.",
	)
	encoders = strings.NewReplacer(
		"feature_encoder.conv.", "fnet.conv2.", "feature_encoder.", "fnet.",
		"context_encoder.conv.", "cnet.conv2.", "context_encoder.", "cnet.",
		"motion_encoder.conv.0.", "encoder.conv.", "motion_encoder.", "encoder.",
	)
)
