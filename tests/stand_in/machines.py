"""Builds the stand-in for NVML, and describes machines to it. nvml.c has the format."""

import json
import subprocess
from pathlib import Path

# Eight A100s on six NVSwitches; a tray of four whose switches are outside it.
NVSWITCH = ["ok" + " s" * 12] * 8
RACK_SCALE = ["ok" + " f" * 18] * 4
BRIDGED_PAIRS = ["ok" + f" {gpu ^ 1}" * 12 for gpu in range(8)]
# Two fully linked fours, each GPU with a double link to its like in the other.
CUBE_MESH = [f"ok {gpu ^ 1} {gpu ^ 2} {gpu ^ 3} {gpu ^ 3} {gpu ^ 4} {gpu ^ 4}" for gpu in range(8)]


def build_library(folder, *flags):
    library = Path(folder) / "libnvidia-ml.so.1"
    subprocess.run(["cc", "-shared", "-fPIC", *flags, "-o", library,
                    Path(__file__).with_name("nvml.c")], check=True)
    return library


def numbers(groups):
    """The groups of an annotation, with each of the stand-in's UUIDs as its GPU's number."""
    return [[int(uuid.removeprefix("GPU-00000000-0000-0000-0000-")) for uuid in group]
            for group in json.loads(groups)]
