"""Entry point: `python tickproof_import MODEL.py[:function] OUT.json`."""

import os
import sys

if __name__ == "__main__":
    # Running the folder puts it on the path, where our modules would hide the model's own.
    folder = os.path.dirname(os.path.realpath(__file__))
    sys.path[:] = [entry for entry in sys.path if os.path.realpath(entry) != folder]
    sys.path.insert(0, os.path.dirname(folder))
    from tickproof_import.command import main

    del sys.path[0]
    status = main(sys.argv[1:])
    # A normal exit would wait for any thread that the model left running.
    os._exit(status)
