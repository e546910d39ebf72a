"""Compare examples/finetune_gpt2.cpp with Hugging Face Transformers on PyTorch.

Under each mode, the example takes ten steps and then writes greedily. Its token ids and what it
writes must be those of Transformers, and its first logits and its losses within 1e-3 of them.
"""

import argparse
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors.torch import load_file
from transformers import GPT2LMHeadModel, GPT2Tokenizer

BIN = Path(__file__).resolve().parents[2] / "build" / "bin"
RUNS = ("ddp:1", "ddp:2", "fsdp:2", "tp:2", "fsdp+tp:4")
STEPS = 10
TOLERANCE = 1e-3


@dataclass
class Result:
    text: list[int]
    windows: torch.Tensor  # [step, row, length + 1]
    logits: torch.Tensor  # Before the first update. Tarry's are those of the first rank's rows.
    losses: torch.Tensor
    written: list[int]


def run_tarry(options: argparse.Namespace, mode: str, ranks: str) -> Result:
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "record.safetensors"
        command = [options.bin / "tarry", "launch", "-n", ranks, "--"]
        command += [options.bin / "finetune_gpt2", options.folder, options.text, STEPS]
        command += [options.device, "--parallel", mode, "--temperature", 0, "--record", path]
        for name in ("batch", "length", "learning_rate", "prompt", "generate"):
            command += ["--" + name.replace("_", "-"), getattr(options, name)]
        words = [str(word) for word in command]
        if subprocess.call(words, stdout=subprocess.DEVNULL) != 0:
            sys.exit(f"This command failed: {' '.join(words)}")
        record = load_file(path)
    text, written = record["text"].tolist(), record["written"].tolist()
    return Result(text, record["windows"], record["logits"], record["losses"], written)


def write_greedily(
    model: GPT2LMHeadModel, tokenizer: GPT2Tokenizer, options: argparse.Namespace
) -> list[int]:
    prompt = tokenizer.encode(options.prompt or tokenizer.eos_token)
    written: list[int] = []
    while len(written) < options.generate and tokenizer.eos_token_id not in written:
        recent = (prompt + written)[-model.config.n_positions :]
        logits = model(torch.tensor([recent])).logits[0, -1, : len(tokenizer)]
        written.append(int(logits.argmax()))
    return written


def run_transformers(options: argparse.Namespace, windows: torch.Tensor) -> Result:
    tokenizer = GPT2Tokenizer.from_pretrained(options.folder)
    text = options.text.read_bytes().decode("utf-8-sig").replace("\r\n", "\n")
    # Tarry's model has no dropout, and eval() turns off nothing else.
    model = GPT2LMHeadModel.from_pretrained(options.folder).float().eval()
    optimizer = torch.optim.AdamW(model.parameters(), lr=options.learning_rate)
    with torch.no_grad():
        first_logits = model(windows[0, :, :-1]).logits
    losses = []
    for batch in windows:
        logits = model(batch[:, :-1]).logits
        loss = torch.nn.functional.cross_entropy(logits.flatten(0, 1), batch[:, 1:].flatten())
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        losses.append(loss.detach())
    with torch.no_grad():
        written = write_greedily(model, tokenizer, options)
    tokens = tokenizer.encode(text, verbose=False)
    print(f"Transformers has {len(tokens)} tokens, and these losses:")
    print(" ".join(f"{loss:.5f}" for loss in losses))
    print(f"It writes {options.prompt + tokenizer.decode(written)!r}\n")
    return Result(tokens, windows, first_logits, torch.stack(losses), written)


def compare_tokens(ours: list[int], theirs: list[int]) -> str:
    if ours == theirs:
        return "same"
    differences = (i for i, (a, b) in enumerate(zip(ours, theirs, strict=False)) if a != b)
    return f"DIFFERENT from token {next(differences, min(len(ours), len(theirs)))}"


def agrees(label: str, ours: Result, theirs: Result) -> bool:
    logits = float((ours.logits - theirs.logits[: len(ours.logits)]).abs().max())
    losses = float((ours.losses - theirs.losses).abs().max())
    same_tokens = ours.text == theirs.text and ours.written == theirs.written
    passed = same_tokens and logits <= TOLERANCE and losses <= TOLERANCE
    print(
        f"{label:10} ids {compare_tokens(ours.text, theirs.text)}, logits {logits:.1e}, "
        f"losses {losses:.1e}, greedy text {compare_tokens(ours.written, theirs.written)}: "
        f"{'ok' if passed else 'FAILED'}",
        flush=True,
    )
    return passed


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the model's folder")
    parser.add_argument("text", type=Path, help="a UTF-8 file to train on")
    parser.add_argument("--runs", nargs="+", default=RUNS, metavar="MODE:RANKS")
    parser.add_argument("--bin", type=Path, default=BIN, help="has tarry and finetune_gpt2")
    parser.add_argument("--device", default="cpu", help="Tarry's; PyTorch stays on the CPU")
    parser.add_argument("--batch", type=int, default=2)
    parser.add_argument("--length", type=int, default=32)
    parser.add_argument("--learning-rate", type=float, default=5e-5)
    parser.add_argument("--prompt", default="The meaning of life is")
    parser.add_argument("--generate", type=int, default=20)
    options = parser.parse_args()
    options.bin = options.bin.resolve()
    for program in ("tarry", "finetune_gpt2"):
        if not (options.bin / program).is_file():
            parser.error(f"{options.bin} has no {program}; build it first")
    return options


def main() -> int:
    options = parse_options()
    theirs = None
    passed = True
    for run in options.runs:
        mode, _, ranks = run.partition(":")
        ours = run_tarry(options, mode, ranks or "1")
        theirs = theirs or run_transformers(options, ours.windows)
        passed &= agrees(run, ours, theirs)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
