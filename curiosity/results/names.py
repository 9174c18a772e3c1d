"""Labels as people type them."""

import re
import unicodedata

_INVISIBLE = re.compile(r"\x1b\[[0-9;]*m|[\x00\u200b\ufeff]")


def clean_label(cell: object) -> str:
    return unicodedata.normalize("NFC", _INVISIBLE.sub("", str(cell))).strip()


def label_key(label: str) -> str:
    """Equal for labels that differ only by a slip of the keyboard."""
    return " ".join(unicodedata.normalize("NFKC", label).casefold().split()).rstrip(".")


def metric_key(name: str) -> str:
    """Equal for "rollout/ep_rew_mean" and TensorBoard's file name for it, "rollout_ep_rew_mean"."""
    return re.sub(r"[ _/]+", "_", label_key(name))


def seed_label(cell: object) -> int | str:
    """A whole number however it is written, so that 3 and 3.0 are one seed; otherwise the text."""
    label = clean_label(cell)
    whole = re.fullmatch(r"([+-]?\d{1,40})(?:[.,]0*)?", label)
    if whole:
        return int(whole[1])
    if re.fullmatch(r"\d\.\d+[eE]\+?\d\d?", label) and float(label).is_integer():
        return int(float(label))
    return label
