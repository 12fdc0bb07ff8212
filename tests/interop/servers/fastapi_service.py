"""Serves the FastAPI `app` of the file that it is given, which a test writes and then changes."""

from harness import serve

import runpy
import sys

if __name__ == "__main__":
    serve(lambda _: runpy.run_path(sys.argv[1])["app"])
