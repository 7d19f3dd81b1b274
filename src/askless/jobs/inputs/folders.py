"""Which of a folder's files are shards, and which folders cannot be read file by file."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath

from askless.errors import InputError, warn
from askless.files.options import Format
from askless.files.records.documents import visible_files
from askless.files.records.readers import format_of
from askless.files.streams import is_compressed
from askless.files.urls import Url, is_url, path_of

_PART = re.compile(r"part-(\w-)?\d{5}|\d{6}_\d$|.*\.(jsonl|csv|tsv)\.")  # with no suffix of ours
_TABLE_LOGS = {
    "_delta_log": "Delta",
    ".hoodie": "Hudi",
    "metadata/version-hint.text": "Iceberg",
}


def shards_in(folder: str, format: Format) -> list[str]:
    """The files with the format's suffix or, if there are none, those whose suffix says nothing."""
    formats = {file: _family(format_of(path_of(file))) for file in sorted(_files_below(folder))}
    wanted = _family(format) if _family(format) in formats.values() else None
    chosen = [file for file, found in formats.items() if found is wanted]
    if not chosen:
        raise InputError(f"{path_of(folder)} has no {format} files.")
    if others := [file for file, found in formats.items() if found is not wanted]:
        warn(
            f"{path_of(folder)}: left out {len(others):,} of its {len(formats):,} files, such as "
            f"{path_of(others[0])}, as not {format}. To mix formats, give a pattern for each."
        )
    return chosen


def refuse_shards_as_documents(folder: str) -> None:
    """A few JSON files may well be among documents, but other files of records hardly are."""
    if is_url(folder):
        raise InputError(f"{Url(folder)} is a folder. To read its files as shards, give --format.")
    files = list(visible_files(Path(folder)))
    shards = [file for file in files if format_of(file) or _PART.match(file.name)]
    plain = [file for file in shards if format_of(file) is not Format.JSON or is_compressed(file)]
    if plain or 2 * len(shards) >= len(files) > 0:
        example = (plain or shards)[0]
        raise InputError(
            f"{folder} holds files of records, such as {example}. To read those records, add "
            f"--format {format_of(example) or 'FORMAT'}. To read each file as one document, add "
            "--format text."
        )


def refuse_managed_tables(files: Iterable[str]) -> None:
    """Such a table's folder also holds the rows that were deleted, and only its log says which."""
    seen: set[str] = set()
    for file in files:
        for folder in _folders_above(file):
            if folder in seen:
                break
            seen.add(folder)
            if kind := _table_kind(folder):
                raise InputError(
                    f"{path_of(folder)} is a table of {kind}'s, whose files also hold deleted "
                    f"rows. Read it with a {kind} library, and save it as plain Parquet."
                )


def _table_kind(folder: str) -> str | None:
    if not is_url(folder) and any(Path(folder).glob("metadata/*.metadata.json")):
        return "Iceberg"
    found = (kind for log, kind in _TABLE_LOGS.items() if path_of(f"{folder}/{log}").exists())
    return next(found, None)


def _folders_above(file: str) -> Iterator[str]:
    if not is_url(file):
        yield from map(str, Path(file).absolute().parents)
    elif "::" not in file and not file.lower().startswith("http"):
        while (file := file.rpartition("/")[0]).partition("://")[2].strip("/"):
            yield file


def _family(format: Format | None) -> Format | None:
    """Files named .json often hold JSON Lines, and one reader takes both."""
    return Format.JSONL if format is Format.JSON else format


def _files_below(folder: str) -> Iterator[str]:
    if is_url(folder):
        top = Url(folder).whole().partition("::")[0]
        names = {url: str(Url(url)).partition("::")[0] for url in Url(folder).files()}
    else:
        top = Path(folder).as_posix()
        names = {str(path): path.as_posix() for path in visible_files(Path(folder))}
    depth = len(PurePosixPath(top).parts)
    return (file for file, name in names.items() if _is_data(PurePosixPath(name).parts[depth:]))


def _is_data(names: tuple[str, ...]) -> bool:
    """Hidden files are not, and nor are Spark's unfinished work and its markers like _SUCCESS."""
    is_marker = names[-1].startswith("_") and not format_of(Path(names[-1]))
    return not (is_marker or any(name.startswith((".", "_temporary")) for name in names))
