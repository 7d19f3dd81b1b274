"""Opens a job's shards, and finds the layouts of the outputs that join them."""

from collections.abc import Iterator

from askless.errors import InputError
from askless.files.records import Source
from askless.files.writers import Layout, layout_for, output_format
from askless.jobs.destinations import Destinations
from askless.jobs.shards import Shard


class Sources:
    """A pipe can be opened only once, so it must be the only shard and be read only once."""

    def __init__(self, shards: list[Shard], *, twice: bool) -> None:
        self._shards = shards
        self._pipes = [shard for shard in shards if shard.is_stream]
        if self._pipes and (twice or len(shards) > 1):
            need = "--whole reads its input twice" if twice else "it is one of several inputs"
            raise InputError(f"{self._pipes[0]} is a pipe, but {need}. Save it to a file first.")
        self._open_pipe = self._pipes[0].open() if self._pipes else None

    def open(self, shard: Shard) -> Source:
        return self._open_pipe or shard.open()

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
