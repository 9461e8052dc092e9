"""Reads the JSON that compare.py writes."""

import json
from pathlib import Path
from typing import Any, Self

Json = dict[str, Any]

SIZES = {"1080p": (1920, 1080), "4K": (3840, 2160)}
TAG_SIZES = {"720p": (1280, 720), "1080p": (1920, 1080)}
DECIMATIONS = 1, 2


class Figures:
    """A figure that was not measured raises KeyError."""

    def __init__(self, data: Json) -> None:
        self.runs: dict[str, dict[str, Json]] = data["zerocam"]
        self.peers: dict[str, dict[str, Json]] = data["peers"]

    @classmethod
    def load(cls, path: str) -> Self:
        return cls(json.loads(Path(path).read_text()))

    def case(self, run: str, size: str, work: str) -> Json:
        cases: dict[str, Json] = {c["name"]: c for c in self.runs[run][size]["cases"]}
        return cases[work]

    def peer(self, name: str, size: str) -> Json:
        """A peer whose output is not zerocam's does not count."""
        if not self.peers[size][name]["agrees"]:
            raise KeyError(name)
        return self.peers[size][name]
