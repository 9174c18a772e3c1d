"""Event files written a record at a time, with no code shared with the reader."""

import struct


def varint(number):
    low, rest = number & 127, number >> 7
    return bytes([low | 128]) + varint(rest) if rest else bytes([low])


def sized(field, contents):
    return varint(field << 3 | 2) + varint(len(contents)) + contents


def with_checksum(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0x82F63B78 * (crc & 1)
    crc ^= 0xFFFFFFFF
    return data + struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)


def record(event):
    return with_checksum(struct.pack("<Q", len(event))) + with_checksum(event)


def scalar(tag, step, value):
    summary = sized(1, sized(1, tag.encode()) + b"\x15" + struct.pack("<f", value))
    return record(b"\x09" + struct.pack("<d", 1.8e9) + b"\x10" + varint(step) + sized(5, summary))


def write_events(folder, scalars, time=1800000000):
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"events.out.tfevents.{time}.host"
    path.write_bytes(b"".join(scalar(*each) for each in scalars))
    return path
