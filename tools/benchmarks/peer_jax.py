"""The training step of peer_step.py under jax.jit."""

from __future__ import annotations

import os

import torch.distributed as dist
from peer_models import (
    ADAM_EPSILON,
    BETAS,
    GPTS,
    LEARNING_RATE,
    NORM_EPSILON,
    WEIGHT_DECAY,
    Mlp,
    Step,
    StepResult,
    Workload,
)
from torch import nn


def make_jax_step(workload: Workload) -> Step:
    # XLA sizes its thread pool from the affinity mask, so narrow the mask before it starts.
    cores = sorted(os.sched_getaffinity(0))
    os.sched_setaffinity(0, {cores[-1 - dist.get_rank() % len(cores)]})
    import jax
    import jax.numpy as jnp

    jax.config.update("jax_platforms", "cpu")
    Arrays = dict[str, jax.Array]

    def linear(weights: Arrays, name: str, x: jax.Array) -> jax.Array:
        return x @ weights[f"{name}.weight"] + weights[f"{name}.bias"]

    def norm(weights: Arrays, name: str, x: jax.Array) -> jax.Array:
        standardized = jax.nn.standardize(x, epsilon=NORM_EPSILON)
        return standardized * weights[f"{name}.weight"] + weights[f"{name}.bias"]

    def gelu(x: jax.Array) -> jax.Array:
        return jax.nn.gelu(x, approximate=False)

    def residual_block(weights: Arrays, name: str, x: jax.Array) -> jax.Array:
        return x + gelu(norm(weights, f"{name}.norm", linear(weights, f"{name}.linear", x)))

    def relu_block(weights: Arrays, name: str, x: jax.Array) -> jax.Array:
        return jax.nn.relu(linear(weights, f"{name}.linear", x))

    def transformer_block(weights: Arrays, name: str, x: jax.Array) -> jax.Array:
        qkv = linear(weights, f"{name}.qkv", norm(weights, f"{name}.attention_norm", x))
        qkv = qkv.reshape(*workload.inputs.shape, 3, GPTS[workload.name].heads, -1)
        attended = jax.nn.dot_product_attention(*jnp.unstack(qkv, axis=2), is_causal=True)
        x = x + linear(weights, f"{name}.projection", attended.reshape(x.shape))
        hidden = gelu(linear(weights, f"{name}.up", norm(weights, f"{name}.mlp_norm", x)))
        return x + linear(weights, f"{name}.down", hidden)

    mlp_blocks = {"deep-mlp": residual_block, "wide-mlp": relu_block}
    block = mlp_blocks.get(workload.name, transformer_block)

    def blocks(weights: Arrays, x: jax.Array) -> jax.Array:
        for index in range(len(workload.model.blocks)):
            x = block(weights, f"blocks.{index}", x)
        return x

    def loss_of(weights: Arrays, inputs: jax.Array, targets: jax.Array) -> jax.Array:
        if isinstance(workload.model, Mlp):
            return jnp.mean((blocks(weights, inputs) - targets) ** 2)
        x = blocks(weights, weights["tokens.weight"][inputs.ravel()] + positions(weights))
        log_probs = jax.nn.log_softmax(linear(weights, "head", norm(weights, "norm", x)))
        return -jnp.mean(jnp.take_along_axis(log_probs, targets.reshape(-1, 1), axis=1))

    def positions(weights: Arrays) -> jax.Array:
        return jnp.tile(weights["positions.weight"], (len(workload.inputs), 1))

    State = tuple[Arrays, Arrays, Arrays, jax.Array]

    def train(state: State, inputs: jax.Array, targets: jax.Array) -> tuple[State, jax.Array]:
        weights, means, squares, count = state
        loss, gradients = jax.value_and_grad(loss_of)(weights, inputs, targets)
        count += 1
        beta1, beta2 = BETAS
        for name, gradient in gradients.items():
            means[name] = beta1 * means[name] + (1 - beta1) * gradient
            squares[name] = beta2 * squares[name] + (1 - beta2) * gradient**2
            scale = jnp.sqrt(squares[name] / (1 - beta2**count)) + ADAM_EPSILON
            update = means[name] / (1 - beta1**count) / scale + WEIGHT_DECAY * weights[name]
            weights[name] -= LEARNING_RATE * update
        return (weights, means, squares, count), loss

    initial: Arrays = {}
    for prefix, module in workload.model.named_modules():
        for name, parameter in module.named_parameters(prefix, recurse=False):
            values = parameter.detach().numpy()
            # JAX libraries store a dense layer as (in, out); PyTorch stores (out, in).
            initial[name] = jnp.array(values.T if isinstance(module, nn.Linear) else values)
    zeros = [jax.tree.map(jnp.zeros_like, initial) for _ in range(2)]
    state: State = (initial, zeros[0], zeros[1], jnp.zeros(()))
    inputs, targets = jnp.array(workload.inputs.numpy()), jnp.array(workload.targets.numpy())
    compiled_train = jax.jit(train, donate_argnums=0)

    def step() -> StepResult:
        nonlocal state
        state, loss = compiled_train(state, inputs, targets)
        state[-1].block_until_ready()
        return StepResult(float(loss))

    return step
