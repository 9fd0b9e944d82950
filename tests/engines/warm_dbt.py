"""Imports dbt once, then forks a process for each call that `bin/dbt` sends.

Imports take most of a short dbt run. Each call still gets a process of its own, with the
caller's arguments, folder, environment and standard streams.

Usage: warm_dbt.py SOCKET ADAPTER. Prints a line when it is ready, and ends when its input closes.
"""

import atexit
import gc
import importlib
import json
import os
import select
import signal
import socket
import sys

MODULES = ["dbt.cli.main", "dbt.task.build", "dbt.task.list", "dbt.task.show"]


def main() -> None:
    for module in [*MODULES, f"dbt.adapters.{sys.argv[2]}"]:
        importlib.import_module(module)
    gc.freeze()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    with socket.create_server(sys.argv[1], family=socket.AF_UNIX) as server:
        print("ready", flush=True)
        while sys.stdin not in select.select([server, sys.stdin], [], [])[0]:
            with server.accept()[0] as caller:
                if os.fork() == 0:
                    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                    answer(caller)
    os.unlink(sys.argv[1])


def answer(caller: socket.socket) -> None:
    """Becomes the caller's process, runs dbt, and sends back its exit status."""
    _, streams, _, _ = socket.recv_fds(caller, 1, 3)
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    call = json.loads(caller.makefile().readline())
    os.chdir(call["folder"])
    os.environ.clear()
    os.environ.update(call["environment"])
    sys.argv = ["dbt", *call["arguments"]]
    status = run()
    sys.stdout.flush()
    sys.stderr.flush()
    # The caller may open the DuckDB file as soon as it has the status, so let go of it first.
    atexit._run_exitfuncs()
    gc.collect()
    caller.sendall(bytes([status]))
    os._exit(0)


def run() -> int:
    try:
        importlib.import_module("dbt.cli.main").cli()
    except SystemExit as end:
        return int(end.code or 0)
    return 0


if __name__ == "__main__":
    main()
