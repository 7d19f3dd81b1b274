"""`askless predict`: add a saved model's answer to each record."""

from dataclasses import replace
from itertools import tee
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from askless.api.model import load_model
from askless.cli.flags import Encoding, InputFormat, InputPath, Quoting, Sheet
from askless.cli.terminal import claim_stdout, output_stream, say
from askless.files.options import ReadOptions
from askless.files.records.readers import items_of, read_records
from askless.files.records.writers import layout_for, output_format, write_records
from askless.files.streams import STANDARD_STREAM
from askless.jobs.outputs.overwrites import refuse_overwrites
from askless.reports.wording import counted, label_cell


def predict(
    model: Annotated[
        Path, Argument(metavar="MODEL", help="A file from --save-model or Model.save.")
    ],
    records: InputPath,
    output: Annotated[
        Path | None, Option(help="Write the records here, not to standard output.")
    ] = None,
    format: InputFormat = None,
    encoding: Encoding = None,
    quoting: Quoting = None,
    sheet: Sheet = None,
) -> None:
    """Label records with a saved model, and no judge.

    Nothing is called, and no guarantee covers these answers.
    """
    output = output or STANDARD_STREAM
    refuse_overwrites({"MODEL": model, "INPUT": records}, {"--output": output})
    loaded, options, written = load_model(model), ReadOptions(format, encoding, quoting, sheet), 0
    source, can_scan = read_records(records, options), records.is_file()
    layout = layout_for(
        output_format(output, source),
        [read_records(records, options) if can_scan else source],
        scan=can_scan,
    )
    to_write, to_read = tee(source.records)
    with (
        claim_stdout() as stdout,
        output_stream(output, stdout) as stream,
        write_records(stream, layout, ["label", "askless_chance"]) as writer_for,
    ):
        write = writer_for(source)
        for label, chance in loaded.pairs(items_of(replace(source, records=to_read))):
            write(next(to_write), [label_cell(label), round(chance, 4)])
            written += 1
    say(f"Predicted {counted(written, 'record')}. No guarantee covers them.")
