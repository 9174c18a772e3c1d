"""Why a claim could not be judged."""

from curiosity.errors import CuriosityError


class ClaimError(CuriosityError):
    """The claim, or the results that it rests on, can give no honest verdict."""


class ReplayError(ClaimError):
    """The replayed file does not hold the values that the claim asks for."""
