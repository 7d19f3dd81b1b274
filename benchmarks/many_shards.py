"""What workers gain on a job of shards, and its memory as the shards grow."""

from pathlib import Path
from random import Random

from common import print_table
from shards import in_scratch_folder, job, write_records


def write_shards(folder, shards, each):
    rng = Random(0)
    for number in range(shards):
        write_records(Path(folder, f"{number:05}.jsonl"), each, rng)


def workers():
    write_shards("busy", 20, 350)
    rows = []
    for name, output in [("A file for each shard", "out/"), ("One joined file", "out.jsonl")]:
        one, two = (
            min(job(f"busy busy/*.jsonl --output {n}{output} --workers {n}")[0] for _ in range(2))
            for n in (1, 2)
        )
        rows.append([name, f"{one:.1f} s", f"{two:.1f} s", f"{one / two:.2f}×"])
    print_table(["A check that computes", "1 worker", "2 workers", "Gain"], rows)


def memory():
    rows = []
    for shards in (100, 10_000):
        write_shards(folder := f"many{shards}", shards, 20)
        seconds, peak = job(f"quick {folder} --format jsonl --output out{shards}/")
        rows.append([f"{shards:,}", f"{seconds:.1f} s", f"{peak:.0f} MiB"])
    print_table(["Shards of 20 records", "Time", "Peak memory"], rows)


if __name__ == "__main__":
    in_scratch_folder(workers, memory)
