"""Arms are known by their modules and settings, so a change to the learning code is listed here."""

from typing import Any

_MOVED_FUNCTIONS = {"curiosity.agents.random_play.random_play": "fixtures.random_play.random_play"}
_TRAIN = "curiosity.agents.training.train"
_ADDED_FIELDS: dict[str, dict[str, Any]] = {
    "curiosity.agents.dqn_settings.DQN": {"replay_only": False, "weightless_until_full": False},
    "curiosity.envs.snake.Snake": {"time_limit": None},
}
# Format 1 does not say what a run returned, so its digests are compared without these.
ADDED_RESULTS = {
    "drawn_terminal_share",
    "median_bonus",
    "median_terminal_bonus",
    "recent_ordinary_steps",
    "recent_bonus",
    "recent_median_bonus",
    "recent_median_terminal_bonus",
}


def described_today(description: dict[str, Any]) -> dict[str, Any]:
    """A recorded arm's function and settings, as today's code would describe the same arm.

    It is given descriptions of any age, so it must leave a present one as it is.
    """
    function, settings = description["function"], _with_added_fields(description["settings"])
    if function == _TRAIN:
        added = {"measure": _probe_of(settings), "backend": "numba", "device": "cpu"}
        settings = dict(sorted((added | settings).items()))
    return {"function": _MOVED_FUNCTIONS.get(function, function), "settings": settings}


def _with_added_fields(value: Any) -> Any:
    if isinstance(value, list):
        return [*map(_with_added_fields, value)]
    if not isinstance(value, dict):
        return value
    fields = {name: _with_added_fields(field) for name, field in value.items()}
    return fields | _ADDED_FIELDS.get(str(fields.get("<type>")), {}) | fields


def _probe_of(settings: dict[str, Any]) -> str | None:
    """Only the protocols, which ask for their probes, turn these oddities on."""
    match settings:
        case {"agent": {"duplicate_terminal": True}}:
            return "fixtures.replay_probe.ReplayProbe"
        case {"env": {"<type>": "curiosity.envs.maze.Maze"}, "agent": dict(agent)} if any(
            map(agent.get, ("timeouts_are_terminal", "bonus_sees_restarts"))
        ):
            return "fixtures.maze_probe.MazeProbe"
    return None
