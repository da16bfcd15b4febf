"""Profiles five steps of a training loop, and writes a file for each rank into traces/."""

import torch
from torch.profiler import profile, schedule, supported_activities, tensorboard_trace_handler

device = "cuda" if torch.cuda.is_available() else "cpu"
model = torch.nn.Linear(256, 256).to(device)
optimizer = torch.optim.AdamW(model.parameters())

with profile(
    activities=supported_activities(),  # The host, and the GPU if there is one.
    schedule=schedule(wait=2, warmup=1, active=5, repeat=1),
    on_trace_ready=tensorboard_trace_handler("traces", use_gzip=True),
    record_shapes=True,
) as profiler:
    for _ in range(8):
        loss = model(torch.randn(64, 256, device=device)).square().mean()
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        profiler.step()  # This ends a step, and moves the schedule on.
