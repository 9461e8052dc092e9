"""The stitching of four YUYV frames with OpenCV and with PyTorch. Neither evens out brightness.

Both treat the frames as one tall image, and blend two remaps of it. Each function returns a
function that stitches the frames once.
"""

from collections.abc import Callable

import cv2
import numpy as np


def with_opencv(frames: np.ndarray, maps: np.ndarray, weight: np.ndarray) -> Callable[[], object]:
    """Works on the CPU, with all its cores."""
    fixed_maps = [cv2.convertMaps(layer, None, cv2.CV_16SC2) for layer in maps]
    first_weight = 1 - weight

    def stitch() -> object:
        rgb = cv2.cvtColor(frames, cv2.COLOR_YUV2RGB_YUYV)
        first, second = (cv2.remap(rgb, *layer, cv2.INTER_LINEAR) for layer in fixed_maps)
        return cv2.blendLinear(first, second, first_weight, weight)

    return stitch


def with_torch(frames: np.ndarray, maps: np.ndarray, weight: np.ndarray) -> Callable[[], object]:
    """Uploads from pinned memory, replays a CUDA graph, and leaves the image on the GPU."""
    # Only a machine with a GPU needs it.
    import torch

    height, width, _ = frames.shape
    pinned = torch.from_numpy(frames).pin_memory()
    uploaded = pinned.cuda()
    grids = torch.from_numpy(maps).cuda() / torch.tensor([width - 1, height - 1]).cuda() * 2 - 1
    grid = grids.flatten(0, 1)[None]
    second_weight = torch.from_numpy(weight).cuda()
    zeros = torch.tensor([[16.0], [128], [128]]).cuda()
    to_rgb = torch.tensor([[1.164, 0, 1.596], [1.164, -0.392, -0.813], [1.164, 2.017, 0]]).cuda()

    def work() -> torch.Tensor:
        u = uploaded[:, 0::2, 1].repeat_interleave(2, dim=1)
        v = uploaded[:, 1::2, 1].repeat_interleave(2, dim=1)
        yuv = torch.stack([uploaded[:, :, 0], u, v]).float()
        layers = torch.nn.functional.grid_sample(yuv[None], grid, align_corners=True)[0]
        blended = torch.lerp(*layers.chunk(2, dim=1), second_weight)
        return (to_rgb @ (blended.flatten(1) - zeros)).clamp(0, 255).byte()

    work()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        output = work()

    def stitch() -> torch.Tensor:
        uploaded.copy_(pinned, non_blocking=True)
        graph.replay()
        torch.cuda.synchronize()
        return output

    return stitch
