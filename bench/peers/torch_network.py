"""Turns an ONNX detector into the PyTorch operations that its authors would have written."""

import tempfile
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import onnx
import onnxruntime
import torch
from torch import Tensor
from torch.nn import functional

Settings = dict[str, Any]


class UnsupportedError(Exception):
    """The model needs something that has no translation here."""


def padding(s: Settings) -> list[int]:
    pads: list[int] = s.get("pads", [0, 0, 0, 0])
    if pads[:2] != pads[2:] or s.get("auto_pad", b"NOTSET") != b"NOTSET":
        raise UnsupportedError("padding that is uneven or automatic")
    return pads[:2]


def conv(s: Settings, x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    return functional.conv2d(
        x, weight, bias, s.get("strides", 1), padding(s), s.get("dilations", 1), s.get("group", 1)
    )


def max_pool(s: Settings, x: Tensor) -> Tensor:
    ceil = bool(s.get("ceil_mode"))
    return functional.max_pool2d(
        x, s["kernel_shape"], s.get("strides", 1), padding(s), s.get("dilations", 1), ceil
    )


def resize(s: Settings, x: Tensor) -> Tensor:
    if s.get("mode", b"nearest") != b"nearest":
        raise UnsupportedError("a Resize that is not nearest-neighbour")
    if s.get("sizes"):
        return functional.interpolate(x, size=s["sizes"][2:])
    return functional.interpolate(x, scale_factor=s["scales"][2:])


def view(s: Settings, x: Tensor) -> Tensor:
    index = [slice(None)] * x.dim()
    for i, axis in enumerate(s.get("axes", range(len(s["starts"])))):
        index[axis] = slice(s["starts"][i], s["ends"][i], s["steps"][i] if "steps" in s else 1)
    return x[tuple(index)]


OPERATORS: dict[str, Callable[..., Any]] = {
    "Add": lambda _, a, b: a + b,
    "Concat": lambda s, *xs: torch.cat(xs, s["axis"]),
    "Conv": conv,
    "Div": lambda _, a, b: a / b,
    "Exp": lambda _, x: x.exp(),
    "MatMul": lambda _, a, b: a @ b,
    "MaxPool": max_pool,
    "Mul": lambda _, a, b: a * b,
    "Pow": lambda s, x: x ** s["exponent"],
    "Relu": lambda s, x: functional.relu(x, s["inplace"]),
    "Reshape": lambda s, x: x.reshape([n or x.shape[i] for i, n in enumerate(s["shape"])]),
    "Resize": resize,
    "Sigmoid": lambda _, x: x.sigmoid(),
    "SiLU": lambda s, x: functional.silu(x, s["inplace"]),
    "Slice": view,
    "Softmax": lambda s, x: x.softmax(s.get("axis", -1)),
    "Split": lambda s, x: x.split(s["split"], s.get("axis", 0)),
    "Sub": lambda _, a, b: a - b,
    "Transpose": lambda s, x: x.permute(s["perm"]),
}

# The inputs after the first that PyTorch takes as plain numbers, so they stay off the device.
SETTING_INPUTS = {
    "Pow": ["exponent"],
    "Reshape": ["shape"],
    "Resize": ["roi", "scales", "sizes"],
    "Slice": ["starts", "ends", "axes", "steps"],
    "Split": ["split"],
}


@dataclass
class Step:
    operator: str
    settings: Settings
    inputs: list[str]
    outputs: list[str]


def folded_graph(path: Path) -> onnx.GraphProto:
    """Has ONNX Runtime fold the constants. Its basic level keeps to standard operators."""
    with tempfile.TemporaryDirectory() as folder:
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.optimized_model_filepath = f"{folder}/folded.onnx"
        onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
        return onnx.load(options.optimized_model_filepath).graph


def translate(node: onnx.NodeProto, constants: dict[str, Tensor]) -> Step:
    if node.op_type not in OPERATORS:
        raise UnsupportedError(f"the operator {node.op_type}")
    settings = {a.name: onnx.helper.get_attribute_value(a) for a in node.attribute}
    inputs = list(node.input)
    if keys := SETTING_INPUTS.get(node.op_type):
        for key, name in zip(keys, inputs[1:], strict=False):
            if name in constants:
                settings[key] = constants[name].tolist()
            elif name:
                raise UnsupportedError(f"a {node.op_type} with computed {key}")
        inputs = inputs[:1]
    return Step(node.op_type, settings, inputs, list(node.output))


def fuse_activations(steps: list[Step], outputs: list[str]) -> list[Step]:
    """Makes x * sigmoid(x) one operation, and lets an activation overwrite its convolution."""
    makers = {name: step for step in steps for name in step.outputs}
    for step in steps:
        if step.operator != "Mul":
            continue
        for x, gate in (step.inputs, step.inputs[::-1]):
            if gate in makers and (makers[gate].operator, makers[gate].inputs) == ("Sigmoid", [x]):
                step.operator, step.inputs = "SiLU", [x]
    needed = {name for step in steps for name in step.inputs}.union(outputs)
    steps = [step for step in steps if needed.intersection(step.outputs)]

    uses = Counter([name for step in steps for name in step.inputs] + outputs)
    for step in steps:
        if step.operator in ("Relu", "SiLU"):
            x = step.inputs[0]
            step.settings["inplace"] = uses[x] == 1 and x in makers and makers[x].operator == "Conv"
    return steps


class Network:
    """The operations of a model with one input, and its weights on the host."""

    def __init__(self, path: Path) -> None:
        graph = folded_graph(path)
        constants = {t.name: torch.tensor(onnx.numpy_helper.to_array(t)) for t in graph.initializer}
        self.input = next(v.name for v in graph.input if v.name not in constants)
        self.outputs = [v.name for v in graph.output]
        self.steps = fuse_activations([translate(n, constants) for n in graph.node], self.outputs)
        self.last_use = {name: step for step in self.steps for name in step.inputs}
        self.weights = {name: t for name, t in constants.items() if name in self.last_use}

    def run(self, image: Tensor, weights: dict[str, Tensor]) -> list[Tensor]:
        """Drops each tensor after its last use, so that memory is reused as in a forward()."""
        values = {**weights, self.input: image}
        for step in self.steps:
            result = OPERATORS[step.operator](step.settings, *(values[n] for n in step.inputs))
            results = result if isinstance(result, tuple) else (result,)
            values.update(zip(step.outputs, results, strict=True))
            for name in set(step.inputs).difference(self.outputs):
                if self.last_use[name] is step:
                    del values[name]
        return [values[name] for name in self.outputs]
