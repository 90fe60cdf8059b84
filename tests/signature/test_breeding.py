import naive
import numpy as np
import pytest
from builders import coefficients_of, models_of

from gaforge.evolution.selection import by_niche
from gaforge.signature.searches.ga.breeding import Rules, breed
from gaforge.signature.searches.niches import draw_distinct


def children_of(parents, rules, count=4000):
    rng = np.random.default_rng(0)
    parents = parents.with_width(rules.k_max)
    children = parents.with_room(count, np.arange(len(parents))).take(slice(len(parents), None))
    breed(
        parents,
        rng.integers(len(parents), size=count),
        rng.integers(2**64, size=count, dtype=np.uint64),
        rules,
        children,
    )
    return children


def naive_child(first, second, rules, rng):
    child = {}
    for feature in range(rules.pool_size):
        coefficient = (first if rng.random() < 0.5 else second).get(feature, 0)
        if rng.random() < rules.touched_features:
            fate = rng.random() / rules.non_null_chance
            doubled = coefficient * 2 if abs(coefficient) < 64 else coefficient
            halved = coefficient // 2 if abs(coefficient) > 1 else coefficient
            coefficient = rng.choice([-1, 1]) if fate < 1 else doubled if fate < 2 else halved if fate < 3 else 0
        child[feature] = coefficient
    return child


def test_children_are_distributed_like_the_twin():
    first, second = {0: 4, 1: -64, 2: 1, 5: 2, 7: 1}, {0: -2, 1: -64, 3: 8, 7: 1}
    rules, rng = Rules(10, 1, 10, 1.0, 0.4, 0.25), np.random.default_rng(1)
    ours = coefficients_of(children_of(models_of([first, second], "pow2"), rules, 8000))
    theirs = [naive_child(first, second, rules, rng) for _ in range(8000)]
    for feature in range(10):
        for value in (0, 1, -1, 2, -2, 4, -4, 8, 16, -32, -64):
            shares = [np.mean([child.get(feature, 0) == value for child in side]) for side in (ours, theirs)]
            assert shares[0] == pytest.approx(shares[1], abs=0.03)


@pytest.mark.parametrize("pool_size", [6, 5000])
def test_children_are_viable_and_within_the_size_limits(pool_size):
    parents = models_of([{0: 1, 1: 1}, {0: 1, 2: -1}, {3: 1, 4: -1}, {1: -8, 5: 2}], ["bin", "ter", "ratio", "pow2"])
    children = children_of(parents, Rules(pool_size, 2, 4, 0.8, 0.5, 0.5))
    assert children.viable().all()
    assert set(children.k) == {2, 3, 4}
    assert all(len(model) == k for model, k in zip(coefficients_of(children), children.k, strict=True))
    assert (np.abs(children.coefficients[children.language != 3]) <= 1).all()
    assert pool_size * 0.99 - 1 <= children.features[children.used].max() < pool_size


def test_weighted_draws_equal_the_twin():
    rng = np.random.default_rng(0)
    weights, uniforms = rng.integers(0, 5, 23).astype(float), rng.random((50, 12))
    drawn = draw_distinct(weights, np.full(50, 12), uniforms)
    assert drawn.tolist() == [naive.draw_distinct(weights, row) for row in uniforms]


def test_parents_are_the_elite_and_each_niches_best():
    niches = np.array([0, 0, 0, 0, 1, 0, 1, 2])
    assert by_niche(niches, 2, 1, 0, np.random.default_rng(0)).tolist() == [0, 1, 2, 4, 7]
