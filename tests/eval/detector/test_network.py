import numpy as np
import pytest

from watchlist.eval.detector.network import TanhNetwork, dense
from watchlist.eval.detector.reference import retina


@pytest.mark.parametrize("hidden", [(), (5,), (5, 4)])
def test_gradients_match_finite_differences(hidden):
    rng = np.random.default_rng(0)
    network = TanhNetwork(
        [x.astype(float) for x in TanhNetwork.random(dense(3, *hidden), rng).layers]
    )
    inputs, targets = rng.normal(size=(8, 3)), rng.choice([-1.0, 1.0], 8)

    def loss():
        return -np.log((1 + targets * network(inputs)) / 2).mean()

    for layer, gradient in zip(network.layers, network.gradients(inputs, targets), strict=True):
        for place in np.ndindex(layer.shape):
            before = loss()
            layer[place] += 1e-7
            assert gradient[place] == pytest.approx((loss() - before) / 1e-7, abs=1e-5)


def test_training_learns_and_makes_no_new_connections():
    rng = np.random.default_rng(0)
    wiring = retina(2)
    network = TanhNetwork.random(wiring, rng)
    yes, no = rng.normal(size=(2, 2200, len(wiring[0]))).astype(np.float32)
    network.fit(yes[200:] + 0.4, no[200:], 0.5, 100, rng)
    assert (network(yes[:200] + 0.4) > 0).mean() > 0.9 > 0.1 > (network(no[:200]) > 0).mean()
    assert np.array_equal(network.layers[0][:-1] != 0, wiring[0])


def test_each_kind_of_hidden_unit_covers_the_window():
    fields = retina(1)[0]
    assert fields.shape[1] == 4 + 16 + 6
    assert (fields[:, :4].sum(axis=1) == 1).all()
    assert (fields[:, 4:20].sum(axis=1) == 1).all()
    assert set(fields[:, 20:].sum(axis=1)) == {1, 2}
