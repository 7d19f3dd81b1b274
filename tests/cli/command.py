"""Run the `askless` command, in this process unless a test needs a real one."""

import os
import subprocess
import sys
import tempfile
import warnings
from contextlib import ExitStack, contextmanager
from pathlib import Path
from unittest.mock import patch

from askless.cli.main import main


def askless(arguments, stdin=""):
    """Run the command here, and undo what it does to the process.

    `arguments` is a list, or text to split. The result is like that of `subprocess.run`.
    """
    arguments = arguments.split() if isinstance(arguments, str) else list(arguments)
    with ExitStack() as stack:
        stack.enter_context(_redirected("stdin", 0, stdin))
        stdout = stack.enter_context(_redirected("stdout", 1))
        stderr = stack.enter_context(_redirected("stderr", 2))
        stack.enter_context(patch.multiple(sys, argv=["askless", *arguments], path=[*sys.path]))
        stack.enter_context(warnings.catch_warnings())
        stack.callback(_forget_local_modules, set(sys.modules))
        try:
            main()
        except SystemExit as exit:
            return subprocess.CompletedProcess(arguments, exit.code, stdout(), stderr())
    raise AssertionError("The command ended without an exit status.")


def start(arguments, **options):
    """Start the command in a process of its own, with pipes for its output."""
    command, pipe = [sys.executable, "-m", "askless", *arguments.split()], subprocess.PIPE
    return subprocess.Popen(command, stdout=pipe, stderr=pipe, text=True, **options)


def in_subprocess(arguments, stdin="", **options):
    """Like `askless`, for tests of real pipes, kills and limits."""
    with start(arguments, stdin=subprocess.PIPE, **options) as process:
        stdout, stderr = process.communicate(stdin)
    return subprocess.CompletedProcess(arguments, process.returncode, stdout, stderr)


@contextmanager
def _redirected(name, descriptor, content=""):
    """Point a standard stream and its descriptor at a file. Yields a function that reads it."""
    with ExitStack() as stack:
        file = stack.enter_context(tempfile.TemporaryFile(buffering=0))
        file.write(content.encode())
        file.seek(0)
        original = os.dup(descriptor)
        stack.callback(os.close, original)
        stack.callback(os.dup2, original, descriptor)
        os.dup2(file.fileno(), descriptor)
        mode = "r" if name == "stdin" else "w"
        stream = stack.enter_context(open(descriptor, mode, 1, "utf-8", closefd=False))
        stack.enter_context(patch.object(sys, name, stream))

        def read():
            stream.flush()
            file.seek(0)
            return file.read().decode()

        yield read


def _forget_local_modules(before):
    """Unload the rule files that a command has run."""
    for name in sys.modules.keys() - before:
        if Path(getattr(sys.modules[name], "__file__", None) or "/").parent == Path.cwd():
            del sys.modules[name]
