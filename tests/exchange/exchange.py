"""Writes samples/python_* with PyTorch, and checks samples/tarry_* with it. See exchange.sh."""

from __future__ import annotations

import io
import zipfile
from pathlib import Path
from typing import Any
from unittest import mock

import safetensors.torch
import torch

SAMPLES = Path(__file__).parent / "samples"
METADATA = {"by": "größe"}
DTYPES = {
    "Bool": torch.bool,
    "Byte": torch.uint8,
    "Char": torch.int8,
    "Short": torch.int16,
    "Int": torch.int32,
    "Long": torch.int64,
    "Half": torch.float16,
    "BFloat16": torch.bfloat16,
    "Float": torch.float32,
    "Double": torch.float64,
}


def tensors() -> dict[str, Any]:
    base = torch.arange(12.0)
    return {
        **{name: torch.tensor([0, 1, -2, 100]).to(dtype) for name, dtype in DTYPES.items()},
        "base": base,
        "view": base.view(3, 4).t()[1:4:2],
        "expanded": torch.arange(2).expand(3, 2),
        "empty": torch.zeros(0, 3),
        "scalar": torch.nn.Parameter(torch.tensor(2.5)),
    }


def block() -> Any:
    result = torch.nn.ModuleDict({"linear": torch.nn.Linear(2, 3), "relu": torch.nn.ReLU()})
    result.register_buffer("steps", torch.tensor(0))
    return result


def model(scale: float) -> Any:
    result = torch.nn.Module()
    result.blocks = torch.nn.ModuleList([block(), block()])
    result.tied = result.blocks[0].linear.weight
    result.register_buffer("mean", torch.zeros(2, dtype=torch.float64))
    state = [*result.named_parameters(remove_duplicate=False), *result.named_buffers()]
    for start, (_, tensor) in enumerate(state, 1):
        tensor.data.copy_((torch.arange(tensor.numel()).view(tensor.shape) + start) * scale)
    return result


def repack(source: Path | io.BytesIO, target: Path) -> None:
    """Compressed, with sizes and offsets as files over 4 GiB have them, and without local paths."""
    with (
        mock.patch("zipfile.ZIP64_LIMIT", -1),
        zipfile.ZipFile(source) as old,
        zipfile.ZipFile(target, "w") as new,
    ):
        for name in old.namelist():
            if not name.endswith(".debug_pkl"):
                new.writestr(zipfile.ZipInfo(name), old.read(name), zipfile.ZIP_DEFLATED)


def write() -> None:
    torch.save(model(1).state_dict(), SAMPLES / "python_state_dict.pt")
    repack(SAMPLES / "python_state_dict.pt", SAMPLES / "python_zip64.pt")
    repack(io.BytesIO(torch.jit.script(model(1)).save_to_buffer()), SAMPLES / "python_script.pt")
    torch.save(tensors()["view"], SAMPLES / "python_tensor.pt")
    checkpoint = {
        "tensors": tensors(),
        "epoch": 70000,
        "state": {3: (0.5, None, [True, -(2**40)])},
        "shape": torch.Size([2, 3]),
        "dtype": torch.float16,
        "device": torch.device("cuda", 1),
    }
    torch.save(checkpoint, SAMPLES / "python_checkpoint.pt", pickle_protocol=4)
    dense = {name: tensor.detach().contiguous().clone() for name, tensor in tensors().items()}
    safetensors.torch.save_file(dense, SAMPLES / "python_tensors.safetensors", METADATA)

    # Tarry refuses these.
    torch.save(torch.nn.Linear(1, 1), SAMPLES / "python_whole_model.pt")
    torch.save(torch.ones(1), SAMPLES / "python_legacy.pt", _use_new_zipfile_serialization=False)


def check_equal(actual: Any, expected: Any) -> None:
    torch.testing.assert_close(actual, expected, rtol=0, atol=0)


def check() -> None:
    for mmap in (False, True):
        loaded = model(0)
        state = torch.load(SAMPLES / "tarry_state_dict.pt", weights_only=True, mmap=mmap)
        loaded.load_state_dict(state)
        check_equal(loaded.state_dict(), model(1).state_dict())
    check_equal(torch.jit.load(SAMPLES / "tarry_module.pt").state_dict(), model(1).state_dict())
    check_equal(torch.load(SAMPLES / "tarry_pickle.pt", weights_only=True), [*tensors().values()])
    check_equal(safetensors.torch.load_file(SAMPLES / "tarry_tensors.safetensors"), tensors())
    with safetensors.safe_open(SAMPLES / "tarry_tensors.safetensors", "pt") as file:
        assert file.metadata() == METADATA


if __name__ == "__main__":
    write()
    check()
