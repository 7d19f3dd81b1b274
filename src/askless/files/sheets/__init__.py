"""Tables as people save them: CSV, TSV and workbooks."""
