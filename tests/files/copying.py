"""Copy records between files as a job does."""

import pyarrow.parquet as pq

from askless.files.drafts import open_output
from askless.files.records.readers import read_records
from askless.files.records.writers import layout_for, output_format, write_records


def save(path, content):
    if isinstance(content, str):
        path.write_bytes(content.encode())
    else:
        pq.write_table(content, path, row_group_size=1500)
    return path


def copy_records(inputs, output, keep=lambda fields: True, scan=True, added=None):
    """The records go past a check that ruins what it is given."""
    added = added or {}
    format = output_format(output, read_records(inputs[0]))
    layout = layout_for(format, map(read_records, inputs), scan=scan)
    with open_output(output) as stream, write_records(stream, layout, list(added)) as writer_for:
        for source in map(read_records, inputs):
            write = writer_for(source)
            for record in source.records:
                if keep(record.fields):
                    record.fields.clear()
                    write(record, list(added.values()))
    return output
