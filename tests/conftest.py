import gc


def pytest_collection_finish():
    """Spare the garbage collector from walking every imported library again and again."""
    gc.freeze()
    gc.set_threshold(50_000)
