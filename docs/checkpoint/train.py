"""A training loop that checkpoints at intervals and when Muster asks, and resumes where it was.

It fits a line, so that it runs anywhere. With PyTorch, `state` holds the state_dict() of the model
and the optimizer, and save() and load() call torch.save() and torch.load(). Ranks see a request at
different steps, so where saving is a collective, all_reduce() whether any rank has seen one.
"""

import json
import os
import random
import time
from pathlib import Path

import handshake

STEPS = int(os.environ.get("STEPS", "36000"))
STEPS_BETWEEN_CHECKPOINTS = 6000
RANK = os.environ.get("JOB_COMPLETION_INDEX", "0")
CHECKPOINT = Path(os.environ.get("CHECKPOINT_DIRECTORY", "/checkpoints")) / f"rank-{RANK}.json"

State = dict[str, float]


def load() -> State:
    return json.loads(CHECKPOINT.read_text()) if CHECKPOINT.exists() else {"step": 0, "weight": 0}


def save(state: State) -> None:
    """An eviction half-way through leaves the last checkpoint as it was."""
    draft = CHECKPOINT.with_suffix(".draft")
    with draft.open("w") as file:
        json.dump(state, file)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(CHECKPOINT)


def train_step(state: State) -> None:
    sample = random.random()
    state["weight"] -= 0.1 * (state["weight"] * sample - 3 * sample) * sample
    state["step"] += 1
    time.sleep(0.1)


def main() -> None:
    state = load()
    answered = ""
    print(f"starting at step {state['step']}", flush=True)
    while state["step"] < STEPS:
        train_step(state)
        asked = handshake.request()
        if asked not in ("", answered) or state["step"] % STEPS_BETWEEN_CHECKPOINTS == 0:
            # The request was read before the save began, so this answers it even on a slow clock.
            began = max(handshake.now(), asked)
            save(state)
            print(f"saved step {state['step']}", flush=True)
            if handshake.report(began):
                answered = asked
    save(state)


if __name__ == "__main__":
    main()
