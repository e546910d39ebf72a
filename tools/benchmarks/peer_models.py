"""The workloads of the benchmarks, in PyTorch. workloads.cpp has the same in Tarry."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn

LEARNING_RATE = 1e-4
BETAS = (0.9, 0.999)
ADAM_EPSILON = 1e-8
WEIGHT_DECAY = 1e-2
NORM_EPSILON = 1e-5

MLP_BATCH = 32
DEEP_BLOCKS, DEEP_WIDTH = 48, 128
WIDE_BLOCKS, WIDE_WIDTH = 4, 2048


@dataclass(frozen=True)
class GptShape:
    blocks: int
    width: int
    heads: int
    batch: int
    sequence: int
    vocabulary: int
    is_gpt2: bool = False  # Then the head is the token embedding, and GELU is its tanh form.


GPTS = {
    "gpt-small": GptShape(blocks=4, width=256, heads=4, batch=4, sequence=128, vocabulary=256),
    "gpt-small-varied": GptShape(4, 256, 4, batch=4, sequence=128, vocabulary=256),
    "gpt2-124m": GptShape(12, 768, 12, batch=2, sequence=128, vocabulary=50257, is_gpt2=True),
    # For a GPU: GPT-2 124M, with a head of its own and a vocabulary that is a multiple of 64.
    "gpt2": GptShape(blocks=12, width=768, heads=12, batch=8, sequence=1024, vocabulary=50304),
}
WORKLOADS = ("deep-mlp", "wide-mlp", *GPTS)


class ResidualBlock(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.linear = nn.Linear(DEEP_WIDTH, DEEP_WIDTH)
        self.norm = nn.LayerNorm(DEEP_WIDTH, NORM_EPSILON)

    def forward(self, x: Tensor) -> Tensor:
        return x + F.gelu(self.norm(self.linear(x)))


class ReluBlock(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.linear = nn.Linear(WIDE_WIDTH, WIDE_WIDTH)

    def forward(self, x: Tensor) -> Tensor:
        return F.relu(self.linear(x))


class TransformerBlock(nn.Module):
    def __init__(self, shape: GptShape) -> None:
        super().__init__()
        width, self.heads = shape.width, shape.heads
        self.gelu = nn.GELU("tanh" if shape.is_gpt2 else "none")
        self.attention_norm = nn.LayerNorm(width, NORM_EPSILON)
        self.qkv = nn.Linear(width, 3 * width)
        self.projection = nn.Linear(width, width)
        self.mlp_norm = nn.LayerNorm(width, NORM_EPSILON)
        self.up = nn.Linear(width, 4 * width)
        self.down = nn.Linear(4 * width, width)

    def forward(self, x: Tensor) -> Tensor:
        qkv = self.qkv(self.attention_norm(x)).unflatten(-1, (3, self.heads, -1))
        query, key, value = qkv.permute(2, 0, 3, 1, 4).unbind()
        attended = F.scaled_dot_product_attention(query, key, value, is_causal=True)
        x = x + self.projection(attended.transpose(1, 2).flatten(2))
        x = x + self.down(self.gelu(self.up(self.mlp_norm(x))))
        return x


class Mlp(nn.Module):
    """A stack of blocks under a mean squared error loss."""

    def __init__(self, block: Callable[[], nn.Module], count: int) -> None:
        super().__init__()
        self.blocks = nn.Sequential(*(block() for _ in range(count)))

    def forward(self, inputs: Tensor, targets: Tensor) -> Tensor:
        return F.mse_loss(self.blocks(inputs), targets)


class Gpt(nn.Module):
    """A pre-norm decoder under a cross-entropy loss."""

    def __init__(self, shape: GptShape) -> None:
        super().__init__()
        self.tokens = nn.Embedding(shape.vocabulary, shape.width)
        self.positions = nn.Embedding(1024 if shape.is_gpt2 else shape.sequence, shape.width)
        blocks = (TransformerBlock(shape) for _ in range(shape.blocks))
        self.blocks = nn.Sequential(*blocks)
        self.norm = nn.LayerNorm(shape.width, NORM_EPSILON)
        self.head = nn.Linear(shape.width, shape.vocabulary, bias=not shape.is_gpt2)
        if shape.is_gpt2:
            self.head.weight = self.tokens.weight
            for embedding in (self.tokens, self.positions):
                nn.init.normal_(embedding.weight, std=0.02)

    def forward(self, inputs: Tensor, targets: Tensor) -> Tensor:
        x = self.blocks(self.tokens(inputs) + self.positions.weight[: inputs.size(1)])
        return F.cross_entropy(self.head(self.norm(x)).flatten(0, 1), targets.flatten())


@dataclass(frozen=True)
class Workload:
    name: str
    model: Mlp | Gpt
    inputs: Tensor
    targets: Tensor

    def batch(self, step: int) -> tuple[Tensor, Tensor]:
        if not self.name.endswith("-varied"):
            return self.inputs, self.targets
        length = self.inputs.size(1) - step * 37 % 64  # 64 steps pass before one comes again.
        return self.inputs[:, :length], self.targets[:, :length]

    def to(self, device: str, dtype: torch.dtype) -> Workload:
        inputs, targets = (
            data.to(device, dtype if data.is_floating_point() else data.dtype)
            for data in (self.inputs, self.targets)
        )
        return Workload(self.name, self.model.to(device, dtype), inputs, targets)


@dataclass(frozen=True)
class StepResult:
    loss: float | None = None
    backward_s: float | None = None
    optimizer_s: float | None = None


Step = Callable[[], StepResult]


def make_workload(name: str, rank: int) -> Workload:
    """Build the same weights on every rank, and one fixed batch that differs by rank."""
    torch.manual_seed(0)
    data = torch.Generator().manual_seed(1 + rank)
    if shape := GPTS.get(name):
        tokens = torch.randint(shape.vocabulary, (2, shape.batch, shape.sequence), generator=data)
        return Workload(name, Gpt(shape), *tokens)
    if name == "deep-mlp":
        model, width = Mlp(ResidualBlock, DEEP_BLOCKS), DEEP_WIDTH
    else:
        model, width = Mlp(ReluBlock, WIDE_BLOCKS), WIDE_WIDTH
    return Workload(name, model, *torch.randn(2, MLP_BATCH, width, generator=data))


def count_parameters(model: nn.Module) -> int:
    return sum(parameter.numel() for parameter in model.parameters())
