"""Starts bqemulator on loopback with no download. Takes the options of `bqemulator start`.

HOME must be a scratch folder: the spatial extension that the emulator needs is put there.
"""

import os
import sys
from importlib.resources import files
from pathlib import Path

import duckdb
from bqemulator.cli import main

release = f"v{duckdb.__version__}"
extension = files("duckdb_extension_spatial") / "extensions" / release / "spatial.duckdb_extension"
[(platform,)] = duckdb.execute("pragma platform").fetchall()
folder = Path.home() / ".duckdb" / "extensions" / release / platform
folder.mkdir(parents=True)
(folder / extension.name).symlink_to(str(extension))

os.environ["BQEMU_ENABLE_FORMAT_EXTENSIONS"] = "false"
hosts = ["--rest-host", "127.0.0.1", "--grpc-host", "127.0.0.1"]
main(["start", "--ephemeral", "--project", "test-project", *hosts, *sys.argv[1:]])
