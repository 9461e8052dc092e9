"""The frames that a client yields."""

from __future__ import annotations

import functools
import mmap
from typing import Any

from ._array import SharedArray
from ._gpu import GpuPixels
from ._protocol import Layout, TensorLayout, parse_rest


class Tensor(SharedArray):
    """An array of float32 that a stage has computed from a frame.

    Libraries take it as they take a frame, and it keeps its frame alive in the same way. box is x,
    y, width and height of the part of the image that it stands for.
    """

    def __init__(self, layout: TensorLayout, pixels: mmap.mmap | GpuPixels) -> None:
        if isinstance(pixels, GpuPixels):
            pixels = pixels.part(layout.array)
        super().__init__(layout.array, pixels)
        self.stage = layout.stage
        self.name = layout.name
        self.box = layout.box

    def __repr__(self) -> str:
        return f"<zerocam.Tensor {self.name!r} of {self.shape} on {self.device}>"


class Frame(SharedArray):
    """An RGB image and its record. The image has the shape (height, width, 3) and the type uint8.

    torch.from_dlpack, cupy.from_dlpack and jax.numpy.from_dlpack take a frame without copying it,
    and so does numpy.asarray in host memory. zerocam leaves the pixels alone for as long as the
    frame or any such array of it exists. You may write to them; no other client sees that.
    """

    def __init__(self, layout: Layout, rest_of_reply: bytes, pixels: mmap.mmap | GpuPixels) -> None:
        super().__init__(layout.image, pixels)
        self._tensor_layouts = layout.tensors
        self._rest_of_reply = rest_of_reply

    @functools.cached_property
    def _fields(self) -> dict[str, Any]:
        return parse_rest(self._rest_of_reply)

    @property
    def record(self) -> dict[str, Any]:
        """The frame's record, with the events since this client's previous frame."""
        record: dict[str, Any] = self._fields["record"]
        return record

    @property
    def skipped(self) -> int:
        """How many frames the camera captured between this client's previous frame and this one."""
        return int(self._fields["skipped"])

    @functools.cached_property
    def tensors(self) -> dict[str, Tensor]:
        """The results of the stages tensor, segment and stereo, by their names.

        If an earlier stage has used a name, the later stage's goes first, as in "tensor_2/depth".
        """
        tensors: dict[str, Tensor] = {}
        for layout in self._tensor_layouts:
            key = f"{layout.stage}/{layout.name}" if layout.name in tensors else layout.name
            tensors[key] = Tensor(layout, self._pixels)
        return tensors

    def __repr__(self) -> str:
        height, width, _ = self.shape
        return f"<zerocam.Frame {width}x{height} on {self.device}>"
