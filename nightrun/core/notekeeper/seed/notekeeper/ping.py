"""Exit 0 if this folder's own service answers. An old port may belong to another by now."""

import json
import os
import socket
import sys

try:
    with open(".run/port") as port, socket.socket() as connection:
        connection.settimeout(5)
        connection.connect(("127.0.0.1", int(port.read())))
        connection.sendall(b"GET /health HTTP/1.0\r\n\r\n")
        health = json.loads(connection.makefile("rb").read().partition(b"\r\n\r\n")[2])
except (OSError, ValueError, OverflowError):
    sys.exit(1)
sys.exit(0 if health == {"database": os.path.realpath(".run/notes.db")} else 1)
