"""What is timed: a protocol and its changed settings."""

from typing import Any, NamedTuple


class Case(NamedTuple):
    protocol: str
    changes: dict[str, Any]
    peers: tuple[str, ...] = ()

    def __str__(self) -> str:
        return ", ".join(
            [self.protocol, *(f"{name}={value}" for name, value in self.changes.items())]
        )


def _case(protocol: str, *peers: str, **changes: Any) -> Case:
    return Case(protocol, changes, peers)


_PEERS = "torch", "stable_baselines3"
_SMALL_DQN = {"hidden": (64, 64), "stream": 32, "batch": 64}
GROUPS = {
    "maze": [_case(name, "torch") for name in ("maze-ppo", "maze-rnd", "maze-icm")],
    "ppo": [
        _case("snake-ppo-10x10-pure_sparse"),
        _case("snake-ppo-icm-10x10-pure_sparse"),
        _case("snake-ppo-10x10-pure_sparse", *_PEERS, "rejax", steering="repaired"),
    ],
    "dqn": [_case("snake-dqn-icm-8x8-dense", *_PEERS)],
    "dqn-plain": [_case("snake-dqn-10x10-sparse")],
    "early": [_case("snake-early-unmasked")],
    "prioritised": [_case("snake-oversampling-masked")],
    # Cases off the tuned path. Snake's are shortened, since only their rates matter.
    "wide": [
        _case("maze-rnd", variant="television"),
        _case("maze-icm", variant="remote"),
        _case("maze-pixel", variant="television"),
        _case("snake-ppo-described-icm-10x10-pure_sparse", steering="repaired", games=1500),
        _case("snake-dqn-icm-8x8-dense", steering="repaired", games=400),
        _case("snake-dqn-icm-5x5-dense", games=600),
        _case("snake-dqn-icm-20x20-dense", games=300),
        _case("snake-ppo-icm-5x5-pure_sparse", games=2000),
        _case("snake-ppo-icm-20x20-dense", steering="repaired", games=1000),
    ],
    "short": [
        _case("snake-early-unmasked", games=6000),
        _case("snake-oversampling-masked", games=500),
    ],
    "gymnasium": [
        _case("snake-dqn-8x8-dense", env="CartPole-v1", games=None, steps=20_000, **_SMALL_DQN),
        _case("snake-ppo-8x8-dense", env="CartPole-v1", games=None, steps=100_000),
    ],
    "long": [
        _case("maze-ppo", steps=3_000_000),
        _case("snake-ppo-icm-10x10-dense"),
        _case("snake-ppo-icm-10x10-dense", games=50_000),
    ],
}
