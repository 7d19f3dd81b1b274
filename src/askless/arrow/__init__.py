"""Values and rows of every Arrow type, for files and dataframes alike. It needs PyArrow."""
