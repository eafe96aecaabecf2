import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from tiny_student import make_tiny_student

from footwork.core.settings.training import TrainSettings
from footwork.models.loading import load_model
from footwork.models.packing import can_pack, use_packing
from footwork.models.renderer import TokenSequence
from footwork.train.logprobs import Scorer
from footwork.train.prefix_tree import PrefixTree, common_start, passes
from footwork.train.sft import SupervisedObjective


def sequence(start, length):
    ids = [*range(100, 130), *range(start, start + length)]
    return TokenSequence(ids, [at for at in range(28, len(ids)) if at % 3])


@pytest.mark.parametrize(
    ("architecture", "pass_tokens", "recompute"),
    [
        ("llama", 1, False),
        ("llama", 999, False),
        ("qwen3", 999, True),
        ("qwen3", 1, True),
        ("gemma3_text", 999, False),
    ],
)
def test_loss_and_gradients_equal_a_plain_padded_batch(
    tmp_path, architecture, pass_tokens, recompute
):
    folder = make_tiny_student(tmp_path, architecture)
    plain, fast = (load_model(folder, dtype=torch.float32).requires_grad_() for _ in range(2))
    if can_pack(fast.config):
        use_packing(fast)
    if recompute:
        fast.train().activation_checkpointing_enable()
    sequences = [sequence(200, 5), sequence(300, 41), sequence(300, 17)]
    ids = torch.zeros(3, 71, dtype=torch.long, device=plain.device)
    labels = torch.full_like(ids, -100)
    for row, each in enumerate(sequences):
        ids[row, : len(each.ids)] = torch.tensor(each.ids)
        labels[row, each.supervised] = ids[row, each.supervised]
    expected = plain(input_ids=ids, labels=labels).loss
    expected.backward()

    scorer, options = Scorer(fast, pass_tokens), TrainSettings(batch_size=3)
    result = SupervisedObjective(scorer, [[s] for s in sequences], [], options, 0).backward(0)

    assert result.loss == pytest.approx(expected.item(), abs=1e-4)
    for ours, theirs in zip(fast.parameters(), plain.parameters(), strict=True):
        torch.testing.assert_close(ours.grad, theirs.grad, atol=1e-4, rtol=1e-3)


def test_a_start_that_several_passes_share_is_computed_once(tmp_path):
    model, computed = load_model(make_tiny_student(tmp_path), dtype=torch.float32), []
    use_packing(model)
    embeddings = model.get_input_embeddings()
    embeddings.register_forward_hook(lambda _, ids, __: computed.append(ids[0].numel()))
    sequences = [sequence(200, 20), sequence(300, 20), sequence(400, 20)]

    apart = Scorer(model, 50).sums(sequences)

    assert computed == [27, 22, 22, 22]
    torch.testing.assert_close(apart, Scorer(model, 999).sums(sequences))


@pytest.mark.skipif(not torch.cuda.is_available(), reason="It is a GPU's kernel.")
def test_fused_attention_in_bfloat16_agrees_with_float32(tmp_path):
    folder = make_tiny_student(tmp_path, "qwen3", head_dim=64, initializer_range=0.05)
    sequences = [sequence(200, 5), sequence(300, 400), sequence(300, 170), sequence(9, 140)]
    sequences[2].ids[100] = 7

    def gradient(dtype):
        model = load_model(folder, dtype=dtype).requires_grad_()
        use_packing(model)
        Scorer(model, 999).loss(sequences, lambda _, logprobs: logprobs.mean())
        return torch.cat([w.grad.float().flatten() for w in model.model.layers.parameters()])

    fused, exact = gradient(torch.bfloat16), gradient(torch.float32)
    assert (fused - exact).norm() < 0.03 * exact.norm()


SEQUENCES = st.lists(
    st.lists(st.integers(0, 1), min_size=2, max_size=9).flatmap(
        lambda ids: st.sets(st.integers(1, len(ids) - 1), min_size=1).map(
            lambda supervised: TokenSequence(ids, sorted(supervised))
        )
    ),
    min_size=1,
    max_size=9,
)


@settings(derandomize=True, deadline=None)
@given(SEQUENCES, st.booleans())
def test_each_prefix_is_laid_once_and_each_prediction_sees_exactly_its_own(sequences, has_trunk):
    trunk = common_start(sequences) if has_trunk else []
    tree = PrefixTree(sequences, len(trunk))
    laid = trunk + tree.ids
    seen = {
        index - len(trunk): tuple(laid[at] for at in path[: path.index(index) + 1])
        for path, count in zip(tree.paths, tree.branch_lengths, strict=True)
        for index in path[-count:]
    }
    assert list(seen) == list(range(len(tree.ids)))
    assert len(set(seen.values())) == len(seen)
    assert tree.positions == [len(prefix) - 1 for prefix in seen.values()]
    expected = [tuple(each.ids[:at]) for each in sequences for at in each.supervised]
    assert [seen[index] for index in tree.wanted] == expected


@settings(derandomize=True, deadline=None)
@given(SEQUENCES, st.integers(1, 30), st.integers(1, 3))
def test_passes_hold_every_sequence_within_the_limit(sequences, limit, processes):
    groups = passes(sequences, limit, processes)
    assert sorted(index for group in groups for index in group) == list(range(len(sequences)))
    assert len(groups) >= min(2, processes, len(sequences))
    for group in groups:
        assert len(group) == 1 or len(PrefixTree([sequences[n] for n in group]).ids) <= limit
