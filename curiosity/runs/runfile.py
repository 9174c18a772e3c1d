"""One run as bytes: a checksum line, a line of JSON, then the arrays' raw data. No pickle."""

import hashlib
import json
import math
from typing import Any

import numpy as np

from curiosity.errors import FormatError
from curiosity.workers.returned import Results

FORMAT = 2
SIGNATURE = b"curiosity-run sha256:"


class Damaged(Exception):
    """The bytes are not the ones that were written."""


def encode(header: dict[str, Any], results: Results) -> bytes:
    listed, arrays = {}, []
    for name, value in results.items():
        if isinstance(value, np.ndarray):
            listed[name] = {"dtype": value.dtype.str, "shape": value.shape}
            arrays.append(value.tobytes())
        else:
            listed[name] = value
    line = json.dumps({"format": FORMAT, **header, "results": listed}).encode()
    body = b"".join([line, b"\n", *arrays])
    return _checksum_line(body) + b"\n" + body


def decode(content: bytes, origin: object) -> tuple[dict[str, Any], Results]:
    first_line, _, body = content.partition(b"\n")
    if first_line != _checksum_line(body):
        raise Damaged
    line, _, data = body.partition(b"\n")
    header = json.loads(line)
    check_format(header["format"], origin)
    results, offset = header.pop("results"), 0
    for name, value in results.items():
        if isinstance(value, dict):
            array = np.frombuffer(data, value["dtype"], math.prod(value["shape"]), offset)
            results[name] = array.reshape(value["shape"]).copy()
            offset += array.nbytes
    return header, results


def check_format(version: object, origin: object) -> None:
    if version not in (1, FORMAT):
        raise FormatError(
            f"{origin} has store format {version}, and this version of curiosity reads only "
            f"formats 1 and {FORMAT}. Upgrade curiosity-claims, or use another store."
        )


def _checksum_line(body: bytes) -> bytes:
    return SIGNATURE + hashlib.sha256(body).hexdigest().encode()
