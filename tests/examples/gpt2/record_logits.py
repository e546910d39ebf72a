"""Print the logits that folder_test.cpp expects, as Transformers computes them.

usage: make_tiny_gpt2 tiny && python record_logits.py tiny
"""

import sys

import torch
from transformers import GPT2LMHeadModel

TOKENS = [258, 0, 97, 271, 97, 33]
EVERY = 60

model = GPT2LMHeadModel.from_pretrained(sys.argv[1]).double().eval()
for row in model(torch.tensor([TOKENS])).logits[0, :, ::EVERY].tolist():
    print("{" + ", ".join(f"{logit:.6f}" for logit in row) + "},")
