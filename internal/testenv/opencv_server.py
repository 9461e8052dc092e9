"""Runs scripts in copies of one process that has imported OpenCV. opencv_server.go is its client.

Descriptor 3 is a socket that listens. A request is a line of JSON with the arguments that python
would get, and then the script's input. The reply is the script's output and then SUCCESS, or else
the reason for its failure. The server ends when its own standard input is closed.
"""

import importlib
import io
import json
import os
import runpy
import select
import socket
import sys
import traceback
from pathlib import Path

LISTENER_DESCRIPTOR = 3
SUCCESS = b"\nthe script has succeeded"


def run_script(arguments: list[str]) -> None:
    """Does what python does with a script's path or with -c."""
    if arguments[0] == "-c":
        sys.argv = ["-c", *arguments[2:]]
        exec(arguments[1], {"__name__": "__main__"})  # noqa: S102 - the tests' own scripts
    else:
        sys.argv = arguments
        sys.path.insert(0, str(Path(arguments[0]).parent))
        runpy.run_path(arguments[0], run_name="__main__")


def answer(connection: socket.socket) -> None:
    arguments, _, data = connection.makefile("rb").read().partition(b"\n")
    output = io.BytesIO()
    sys.stdin = io.TextIOWrapper(io.BytesIO(data))
    sys.stdout = io.TextIOWrapper(output, write_through=True)
    try:
        run_script(json.loads(arguments))
    except BaseException:  # noqa: BLE001 - the client reports it
        connection.sendall(traceback.format_exc().encode())
        return

    connection.sendall(output.getbuffer())
    connection.sendall(SUCCESS)


def main() -> None:
    listener = socket.socket(fileno=LISTENER_DESCRIPTOR)
    children = []
    while True:
        readable, _, _ = select.select([listener, sys.stdin], [], [])
        if sys.stdin in readable:
            break

        connection, _ = listener.accept()
        # Only the first request waits for this, and a run without requests never does.
        importlib.import_module("cv2")
        child = os.fork()
        if child == 0:
            try:
                answer(connection)
            finally:
                os._exit(0)
        children.append(child)
        connection.close()

    for child in children:
        os.waitpid(child, 0)


if __name__ == "__main__":
    main()
