#!/bin/sh
# Writes two seconds of a street to standard output, as a 1080p camera would send them: H.264 High at 30 fps and
# 4 Mbit/s, with a key frame each second and no B-frames.
#
# Usage: clip.sh PATH/TO/vtest.avi >clip.h264
set -eu
ffmpeg -nostdin -loglevel error -r 30 -i "$1" -frames:v 60 -vf scale=1920:1080 -pix_fmt yuv420p \
	-codec:v libx264 -preset veryfast -b:v 4M -x264-params keyint=30:scenecut=0:bframes=0:ref=1 -f h264 -
