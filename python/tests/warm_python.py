"""A stand-in for `python` that has Regelum loaded already.

Loading Regelum takes a second, and the suite imports hundreds of models. `serve` loads it once and
forks for each request. `ask` is what the binary runs as its `--python`.
"""

import os
import socket
import sys


def serve(address: str) -> None:
    import importlib
    import runpy
    import socketserver

    class Request(socketserver.StreamRequestHandler):
        def handle(self) -> None:
            folder, *sys.argv = self.rfile.read().decode().split("\0")
            os.chdir(folder)
            runpy.run_path(sys.argv[0], run_name="__main__")

    class Server(socketserver.ForkingMixIn, socketserver.UnixStreamServer):
        pass

    importlib.import_module("regelum")
    with Server(address, Request) as server:
        print("ready", flush=True)
        server.serve_forever()


def ask(address: str, arguments: list[str]) -> None:
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(address)
        # The package, the model and the result file; any interpreter flags come before them.
        connection.sendall("\0".join([os.getcwd(), *arguments[-3:]]).encode())
        connection.shutdown(socket.SHUT_WR)
        # The connection closes when the importer exits.
        connection.recv(1)


if __name__ == "__main__":
    if sys.argv[1] == "serve":
        serve(sys.argv[2])
    else:
        ask(sys.argv[2], sys.argv[3:])
