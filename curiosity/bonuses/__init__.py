"""Exploration bonuses. To add one, subclass `Bonus`; see docs/agents.md."""

from curiosity.bonuses.constant import Constant
from curiosity.bonuses.icm import ICM, Pixel
from curiosity.bonuses.interface import Bonus, Transitions
from curiosity.bonuses.rnd import RND

__all__ = ["ICM", "RND", "Bonus", "Constant", "Pixel", "Transitions"]
