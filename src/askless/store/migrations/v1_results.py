"""Version 1: the cache."""

SCRIPT = """
CREATE TABLE functions (
    id INTEGER PRIMARY KEY, name TEXT NOT NULL, version TEXT, identity BLOB UNIQUE, code TEXT
);
CREATE TABLE results (
    key BLOB PRIMARY KEY, function INTEGER NOT NULL, value TEXT NOT NULL, cost REAL NOT NULL
) WITHOUT ROWID
"""
