"""Log-probabilities of supervised tokens, which every objective is built from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy
from transformers import PreTrainedModel

from footwork.models.attention import branching_attention
from footwork.models.packing import can_pack, packed_logits
from footwork.models.renderer import TokenSequence
from footwork.models.vision import Vision
from footwork.train.prefix_tree import PrefixTree, common_start, passes
from footwork.train.team import ALONE, Team
from footwork.train.trunk import Trunk

# Rows of logits in float32 at a time. A CPU reuses small blocks of memory, and not large ones.
_ROWS = {"cpu": 32, "cuda": 1024}
_LEAST_SAVING = 1 / 8  # Of a pass, for a trunk to be worth a pass of its own.

# From the indices of some sequences and their tokens' log-probabilities, their part of a loss.
PartOfLoss = Callable[[list[int], Tensor], Tensor]


@dataclass(frozen=True)
class Scorer:
    """Runs a batch in passes, which a team's processes divide among them."""

    model: PreTrainedModel
    pass_tokens: int
    vision: Vision | None = None
    team: Team = ALONE

    def loss(
        self, sequences: Sequence[TokenSequence], part: PartOfLoss, temperature: float = 1.0
    ) -> float:
        """The sum of the parts. Its gradients are added to the model, if they are enabled."""
        team, total = self.team, torch.zeros((), device=self.model.device)
        groups = passes(sequences, self.pass_tokens * can_pack(self.model.config), team.size)
        # With sharded weights, no pass can run unless every process takes one.
        count = len(groups) + -len(groups) % team.size * team.shards
        numbers = range(team.rank, count, team.size)
        trunk = self._trunk(sequences, len(numbers))
        for number in numbers:
            group = groups[number % len(groups)]
            chosen = [sequences[index] for index in group]
            logprobs = token_logprobs(self.model, chosen, self.vision, temperature, trunk)
            loss = part(group, logprobs) if number < len(groups) else logprobs.sum() * 0
            if loss.requires_grad:
                loss.backward()
            total += loss.detach()
        if trunk:
            trunk.backward()
        return team.sum(total).item()

    def sums(self, sequences: Sequence[TokenSequence]) -> Tensor:
        """The log-probability of each sequence's supervised tokens together."""
        sums = torch.zeros(len(sequences), device=self.model.device)

        def note(group: list[int], logprobs: Tensor) -> Tensor:
            parts = logprobs.split([len(sequences[index].supervised) for index in group])
            sums[group] = torch.stack([part.sum() for part in parts])
            return logprobs.sum()

        with torch.no_grad():
            self.loss(sequences, note)
        return self.team.sum(sums)

    def _trunk(self, sequences: Sequence[TokenSequence], passes: int) -> Trunk | None:
        """FSDP gathers weights only for a backward pass that begins at the model's output."""
        if passes < 2 or self.team.shards or not can_pack(self.model.config):
            return None
        ids = common_start(sequences)
        pays = len(ids) * (passes - 1) > _LEAST_SAVING * self.pass_tokens
        return Trunk(self.model, ids) if pays else None


def token_logprobs(
    model: PreTrainedModel,
    sequences: Sequence[TokenSequence],
    vision: Vision | None = None,
    temperature: float = 1.0,
    trunk: Trunk | None = None,
) -> Tensor:
    """One value for each supervised token, sequence after sequence. Only those get logits."""
    if can_pack(model.config):
        logits = _as_a_tree(model, sequences, trunk)
    else:
        logits = torch.cat([_alone(model, sequence, vision) for sequence in sequences])
    targets = [sequence.ids[position] for sequence in sequences for position in sequence.supervised]
    labels, size = torch.tensor(targets, device=model.device), _ROWS[model.device.type]

    def losses(rows: Tensor, ids: Tensor) -> Tensor:
        scaled = rows.float() if temperature == 1 else rows.float() / temperature
        return cross_entropy(scaled, ids, reduction="none")

    return -torch.cat(list(map(losses, logits.split(size), labels.split(size), strict=True)))


def per_token(
    values: Sequence[float], sequences: Sequence[TokenSequence], group: list[int], like: Tensor
) -> Tensor:
    """The value of each sequence of a group, repeated for its supervised tokens."""
    return like.new_tensor([values[n] for n in group for _ in sequences[n].supervised])


def _as_a_tree(
    model: PreTrainedModel, sequences: Sequence[TokenSequence], trunk: Trunk | None
) -> Tensor:
    tree = PrefixTree(sequences, trunk.length if trunk else 0)
    along_paths = branching_attention(tree.paths, tree.branch_lengths, model.device)

    def attend(layer: int, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        return along_paths(queries, *trunk.before(layer, keys, values) if trunk else (keys, values))

    return packed_logits(model, tree.ids, tree.positions, tree.wanted, attend)


def _alone(model: PreTrainedModel, sequence: TokenSequence, vision: Vision | None) -> Tensor:
    seen = vision.inputs(sequence.ids, sequence.image) if vision and sequence.image else {}
    logits: Tensor = model(
        input_ids=torch.tensor([sequence.ids], device=model.device),
        logits_to_keep=torch.tensor(sequence.supervised, device=model.device) - 1,
        use_cache=False,
        **{name: value.to(model.device) for name, value in seen.items()},
    ).logits
    return logits.squeeze(0)
