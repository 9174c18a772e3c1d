"""Arms are known by their modules and settings, so a change to the learning code is listed here."""

from typing import Any

_MOVED_FUNCTIONS = {"curiosity.agents.random_play.random_play": "fixtures.random_play.random_play"}
_TRAIN = "curiosity.agents.training.train"


def described_today(description: dict[str, Any]) -> dict[str, Any]:
    """A recorded arm's function and settings, as today's code would describe the same arm.

    It is given descriptions of any age, so it must leave a present one as it is.
    """
    function, settings = description["function"], description["settings"]
    if function == _TRAIN:
        probe = "fixtures.maze_probe.MazeProbe" if _is_maze_protocol(settings) else None
        added = {"measure": probe, "backend": "numba", "device": "cpu"}
        settings = dict(sorted((added | settings).items()))
    return {"function": _MOVED_FUNCTIONS.get(function, function), "settings": settings}


def _is_maze_protocol(settings: dict[str, Any]) -> bool:
    """Only the maze protocols, which ask for the probe, turn these oddities on in the maze."""
    match settings:
        case {"env": {"<type>": "curiosity.envs.maze.Maze"}, "agent": dict(agent)}:
            return any(map(agent.get, ("timeouts_are_terminal", "bonus_sees_restarts")))
    return False
