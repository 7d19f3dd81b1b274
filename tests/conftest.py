import gc
import signal

collect_ignore = ["api/typed_program.py"]  # mypy reads it, and it is not meant to run


def pytest_configure():
    """A shell's background job ignores Ctrl-C, and so would the commands that tests interrupt."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_finish():
    """Spare the garbage collector from walking every imported library again and again."""
    gc.freeze()
    gc.set_threshold(50_000)
