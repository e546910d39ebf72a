"""Prints a JSON line on the GPUs and NVIDIA's libraries. A bad driver may crash or hang it."""

from __future__ import annotations

import json
from ctypes import CDLL, byref, c_char_p, c_int, c_size_t

from libraries import LINKED


def integers(library: CDLL, function: str, count: int = 1) -> list[int]:
    values = [c_int() for _ in range(count)]
    library[function](*map(byref, values))
    return [value.value for value in values]


def dotted(version: int, *places: int) -> str:
    """dotted(22809, 10000, 100, 1) is "2.28.9"."""
    parts = []
    for place in places:
        part, version = divmod(version, place)
        parts.append(str(part))
    return ".".join(parts)


def main() -> None:
    runtime, blas, nvrtc, nccl = map(CDLL, LINKED)
    runtime.cudaGetErrorString.restype = c_char_p
    blas.cublasLtGetVersion.restype = c_size_t
    gpus = c_int()
    status = runtime.cudaGetDeviceCount(byref(gpus))
    driver = integers(runtime, "cudaDriverGetVersion")[0]
    versions = (
        dotted(integers(runtime, "cudaRuntimeGetVersion")[0], 1000, 10),
        dotted(blas.cublasLtGetVersion(), 10000, 100, 1),
        ".".join(map(str, integers(nvrtc, "nvrtcVersion", 2))),
        dotted(integers(nccl, "ncclGetVersion")[0], 10000, 100, 1),
    )
    found = {
        "gpus": gpus.value,
        "status": runtime.cudaGetErrorString(status).decode(),
        "driver": dotted(driver, 1000, 10) if driver else None,
        "versions": dict(zip(LINKED, versions)),
    }
    print(json.dumps(found))


if __name__ == "__main__":
    main()
