"""No log: texts are cut into pieces named by their hash, as in git, and an index lists the pieces."""

import hashlib
import json

from harness.disk import Damaged


def digest(data):
    return hashlib.sha256(data).hexdigest()[:12]


def save(disk, state):
    disk.sync_folder()
    safe = {name for names in (read_index(disk) or {}).values() for name in names}
    index = {}
    for key, text in state.items():
        data = text.encode()
        index[key] = []
        for start in range(0, len(data), 1000):
            piece = data[start : start + 1000]
            index[key].append(name := digest(piece))
            if name not in safe:
                disk.write(name, piece)
                disk.sync(name)
    body = json.dumps(index).encode()
    disk.write("next", digest(body).encode() + body)
    disk.sync("next")
    disk.sync_folder()
    disk.rename("next", "index")
    disk.sync_folder()
    for name in sorted(set(disk.names()).difference(["index"], *index.values())):
        disk.remove(name)


def checked(name, data):
    if digest(data).encode() != name:
        raise Damaged(name)
    return data


def read_index(disk):
    if "index" in disk.names():
        data = disk.read("index")
        return json.loads(checked(data[:12], data[12:]))


def load(disk):
    disk.sync_folder()
    index = read_index(disk)
    return index and {
        key: b"".join(checked(name.encode(), disk.read(name)) for name in names).decode()
        for key, names in index.items()
    }
