"""Opens a job's shards, and finds the layouts of the outputs that join them."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import takewhile

from askless.errors import InputError
from askless.files.records.readers import check_text
from askless.files.records.sources import Source
from askless.files.records.writers import Layout, layout_for, output_format
from askless.files.urls import is_url
from askless.jobs.inputs.shards import Shard
from askless.jobs.outputs.destinations import Destinations


class Sources:
    """A pipe can be opened only once, so it must be the only shard and be read only once.

    It may never end, so it is read only until the job `is_over`.
    """

    def __init__(self, shards: list[Shard], *, twice: bool, is_over: Callable[[], bool]) -> None:
        self._shards = shards
        self._pipes = [shard for shard in shards if shard.is_stream]
        if self._pipes and (twice or len(shards) > 1):
            need = "a whole table reads its input twice" if twice else "it is one of several inputs"
            raise InputError(f"{self._pipes[0]} is a pipe, but {need}. Save it to a file first.")
        self._open_pipe = None
        if self._pipes:
            source = self._pipes[0].open()
            records = takewhile(lambda _: not is_over(), source.records)
            self._open_pipe = replace(source, records=records)

    def open(self, shard: Shard) -> Source:
        return self._open_pipe or shard.open()

    def check(self, shards: Iterable[Shard], *, is_costly: bool, sets_aside: bool) -> None:
        """Refuse a wrong encoding before any call. Only money is worth a second download."""
        for shard in shards:
            if not self._pipes and (is_costly or not is_url(shard.location)):
                check_text(shard.path, shard.options, sets_aside=sets_aside)

    def layouts(self, outputs: Destinations) -> dict[str, Layout]:
        """For the outputs that join all the shards. What cannot be written is refused now."""
        layouts: dict[str, Layout] = {}
        by_format = {}
        for kind, output in outputs._asdict().items():
            if output and not output.is_folder:
                format = output_format(output.path, self.open(self._shards[0]))
                if format not in by_format:
                    by_format[format] = layout_for(format, self._all(), scan=not self._pipes)
                layouts[kind] = by_format[format]
        return layouts

    def _all(self) -> Iterator[Source]:
        return map(self.open, self._shards)
