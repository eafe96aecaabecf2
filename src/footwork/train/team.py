"""The processes that train one model together, as `accelerate launch` or `torchrun` starts them."""

import os
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import torch
from torch import Tensor, distributed

_PATIENCE = timedelta(hours=2)  # The others may wait for the leader to play a whole batch.


@dataclass(frozen=True)
class Team:
    """Each process has the whole model, or with `shards`, a share of each weight."""

    rank: int = 0
    size: int = 1
    shards: bool = False

    @property
    def leads(self) -> bool:
        """Only the leader writes files."""
        return self.rank == 0

    def sum(self, values: Tensor) -> Tensor:
        """Add up the processes' values, in place."""
        if self.size > 1:
            distributed.all_reduce(values)
        return values

    def gather[T](self, value: T) -> list[T]:
        values = [value] * self.size
        if self.size > 1:
            distributed.all_gather_object(values, value)
        return values

    def agree[T](self, value: T) -> T:
        """The leader's value."""
        return self.gather(value)[0]


ALONE = Team()


def join_team() -> Team:

    if "WORLD_SIZE" not in os.environ:
        return ALONE
    from accelerate import PartialState

    state = PartialState(cpu=not torch.cuda.is_available(), timeout=_PATIENCE)
    shards = os.environ.get("ACCELERATE_USE_FSDP") == "true" and distributed.is_initialized()
    return Team(state.process_index, state.num_processes, shards)


def shard(model: Any, team: Team, device: torch.device) -> None:
    """Move a model to the devices by FSDP, a layer at a time."""
    from torch.distributed.device_mesh import init_device_mesh
    from torch.distributed.fsdp import MixedPrecisionPolicy, fully_shard

    mesh = init_device_mesh(device.type, (team.size,))
    precision = MixedPrecisionPolicy(reduce_dtype=torch.float32)
    layers = [part for part in model.modules() if type(part).__name__ in model._no_split_modules]
    for part in (*layers, model):
        fully_shard(part, mesh=mesh, mp_policy=precision)


def whole[T](value: T) -> T:
    """A tensor with all its shards, on the CPU; anything else as it is."""
    return value.full_tensor().cpu() if hasattr(value, "full_tensor") else value


def placed_like(value: Tensor, target: Tensor) -> Tensor:
    """This process's shard of a whole tensor, if the target has shards."""

    if not hasattr(target, "placements") or hasattr(value, "placements") or not value.ndim:
        return value
    from torch.distributed.tensor import DTensor, distribute_tensor

    assert isinstance(target, DTensor)
    return distribute_tensor(value, target.device_mesh, target.placements, src_data_rank=None)
