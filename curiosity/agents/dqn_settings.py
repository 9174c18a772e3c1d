"""DQN's settings."""

from dataclasses import dataclass, field

from curiosity.errors import SettingError
from curiosity.nn import Adam, Trunk
from curiosity.nn.layout import TrunkSetting, check_trunk
from curiosity.nn.simd import LINE
from curiosity.settings import check_choice, check_number, check_switches, check_whole


@dataclass(frozen=True)
class DQN:
    """Dueling double DQN with n-step returns.

    It learns from each transition once as it is stored, and from replay after each game.
    """

    trunk: TrunkSetting = field(default_factory=lambda: Trunk((256, 256)))
    stream: int = 128  # hidden units of the value and of the advantage stream; 0 for none
    discount: float = 0.95
    n_steps: int = 4
    learning_rate: float = 3e-4
    max_gradient_norm: float | None = 10.0
    late_learning_rate: float | None = None  # for every network, once `late_after` is spent
    late_after: float = 0.875
    final_epsilon: float = 0.02
    exploration_games: int | None = None  # until the final ε; by default, half the budget
    target_rate: float = 0.005  # 1 copies the network
    target_every: int = 1  # games

    replay: str = "uniform"  # or "prioritised"
    capacity: int = 100_000
    batch: int = 1000
    replay_updates: int = 3  # after each game
    priority_exponent: float = 0.6
    priority_offset: float = 0.01
    priority_cap: float | None = None
    beta_start: float = 0.4
    beta_step: float = 0.001
    # A second memory, of steps early in their games, that supplies a share of every batch.
    foundation_capacity: int = 0
    foundation_steps: int = 50
    foundation_share: float = 0.25

    eta: float = 1.0  # the bonus's weight
    masked: bool = False  # no bonus on a game's last step

    # Oddities of the published protocols.
    duplicate_terminal: bool = False  # a game's end stores its oldest pending step twice
    replay_only: bool = False  # no update from a transition as it is stored
    weightless_until_full: bool = False  # prioritised draws weigh 0 while the buffer has room

    def __post_init__(self) -> None:
        check_trunk("trunk", self.trunk)
        for name in ("n_steps", "target_every", "capacity", "foundation_steps"):
            check_whole(name, getattr(self, name))
        for name in ("stream", "replay_updates", "foundation_capacity"):
            check_whole(name, getattr(self, name), 0)
        if self.stream % LINE:
            raise SettingError(f"stream must be a multiple of {LINE}, not {self.stream}")
        check_whole("batch", self.batch, 1, self.capacity)
        shares = ("discount", "late_after", "final_epsilon", "target_rate", "foundation_share")
        for name in (*shares, "priority_exponent", "beta_start", "beta_step"):
            check_number(name, getattr(self, name), 0, 1)
        for name in ("learning_rate", "eta"):
            check_number(name, getattr(self, name))
        check_number("priority_offset", self.priority_offset, 1e-12)
        for name in ("max_gradient_norm", "late_learning_rate", "priority_cap"):
            if getattr(self, name) is not None:
                check_number(name, getattr(self, name), 1e-12)
        if self.exploration_games is not None:
            check_whole("exploration_games", self.exploration_games)
        check_choice("replay", self.replay, ("uniform", "prioritised"))
        check_switches(self)

    @property
    def adam(self) -> Adam:
        return Adam(self.learning_rate, max_norm=self.max_gradient_norm)
