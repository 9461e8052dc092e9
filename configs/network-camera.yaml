# A starting point for a network camera. Copy this file, edit it, and check it:
#
#     zerocam check -c network-camera.yaml
#
# The GPU's NVDEC decodes H.264 and HEVC. Without it, ffmpeg must be on PATH, and decodes them on the CPU.
# Paths are relative to this file. docs/reference/network-cameras.md has the details.

cameras:
  - name: door
    # The camera's manual gives the path. The URL has the user's name, but never the password.
    source: rtsp://admin@192.0.2.10/main
    password_file: door-password # a file with the password as its only line
    # UDP never waits for a lost packet to be sent again, but each loss costs frames:
    # transport: udp
    # Raise this if the camera's key frames are further apart than 5 seconds:
    # timeout: 10
    stages:
      - motion:
          min_area: 200 # minimum number of moving pixels in a box

sinks:
  - jsonl: {path: "-"}
