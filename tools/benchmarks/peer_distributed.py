"""PyTorch's side of distributed_cost.cpp. Start it with torchrun, and the matrix's size in MiB."""

import json
import statistics
import sys
import time
from collections.abc import Callable

import torch
import torch.distributed as dist
from torch.distributed._shard import sharded_tensor
from torch.distributed._shard.sharding_spec import ChunkShardingSpec
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.tensor import Replicate, Shard, distribute_tensor

COLUMNS = 1024
GATHERS = 15
SPELLS = 21
OPS_PER_SPELL = 200


def median_seconds(count: int, body: Callable[[], object]) -> float:
    seconds = []
    for _ in range(count):
        dist.barrier()
        start = time.perf_counter()
        body()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds)


def op_us(op: Callable[[], object]) -> float:
    seconds = median_seconds(SPELLS, lambda: [op() for _ in range(OPS_PER_SPELL)])
    return 1e6 * seconds / OPS_PER_SPELL


def main() -> None:
    torch.set_num_threads(1)
    dist.init_process_group("gloo")
    rank, ranks = dist.get_rank(), dist.get_world_size()
    mesh = init_device_mesh("cpu", (ranks,))
    shape = ((int(sys.argv[1]) << 20) // (COLUMNS * 4), COLUMNS)
    matrix = distribute_tensor(torch.randn(shape), mesh, [Shard(0)])
    spec = ChunkShardingSpec(0, [f"rank:{each}/cpu" for each in range(ranks)])
    sharded = sharded_tensor.rand(spec, shape)
    out = torch.empty(shape) if rank == 0 else None

    plain = torch.randn(4, 4)
    a, b = (distribute_tensor(plain, mesh, [Shard(0)]) for _ in range(2))
    w = distribute_tensor(plain, mesh, [Replicate()])
    report = {
        "torch": torch.__version__,
        "gather_ms": 1e3 * median_seconds(GATHERS, lambda: sharded.gather(0, out)),
        "full_tensor_ms": 1e3 * median_seconds(GATHERS, matrix.full_tensor),
        "plain_add_us": op_us(lambda: plain + plain),
        "add_us": op_us(lambda: a + b),
        "add_in_place_us": op_us(lambda: a.add_(b)),
        "mm_us": op_us(lambda: a.mm(w)),
        "row_sum_us": op_us(lambda: a.sum(1)),
        "sum_with_all_reduce_us": op_us(lambda: a.sum().full_tensor()),
    }
    if rank == 0:
        print(json.dumps(report))
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
