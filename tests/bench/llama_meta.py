"""Prints the nanoseconds of CPU time that PyTorch takes for Llama-3-8B's forward pass on the meta device."""
import time

import torch
from torch.nn import functional as F

V, D, HIDDEN, LAYERS, HEADS, KV_HEADS, HEAD = 128256, 4096, 14336, 32, 32, 8, 128
B, T = 2, 64


def empty(*sizes):
    return torch.empty(sizes, device="meta", dtype=torch.bfloat16)


table, scale, cos, sin = empty(V, D), empty(D), empty(T, HEAD), empty(T, HEAD)
square, narrow, up, down = empty(D, D), empty(KV_HEADS * HEAD, D), empty(HIDDEN, D), empty(D, HIDDEN)


def heads(x, weight):
    return F.linear(x, weight).view(B, T, -1, HEAD).transpose(1, 2)


def rotate(x):
    low, high = x.chunk(2, -1)
    return x * cos + torch.cat((-high, low), -1) * sin


def forward(ids):
    x = F.embedding(ids, table)
    for _ in range(LAYERS):
        h = F.rms_norm(x, (D,), scale)
        q, k, v = rotate(heads(h, square)), rotate(heads(h, narrow)), heads(h, narrow)
        attended = F.scaled_dot_product_attention(q, k, v, is_causal=True, enable_gqa=True)
        x = x + F.linear(attended.transpose(1, 2).reshape(B, T, D), square)
        h = F.rms_norm(x, (D,), scale)
        x = x + F.linear(F.silu(F.linear(h, up)) * F.linear(h, up), down)
    return F.linear(F.rms_norm(x, (D,), scale), table)


times = []
with torch.no_grad():
    for _ in range(6):
        start = time.process_time_ns()
        logits = forward(torch.empty((B, T), device="meta", dtype=torch.int64))
        times.append(time.process_time_ns() - start)
assert logits.shape == (B, T, V)
print(min(times))
