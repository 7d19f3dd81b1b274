"""Version 2: spending, jobs and tables join the results, so that one transaction can cover them."""

SCRIPT = """
CREATE TABLE IF NOT EXISTS claims (key BLOB PRIMARY KEY, buyer INTEGER) WITHOUT ROWID;
CREATE TABLE spending (
    account TEXT, copy TEXT, name TEXT, money REAL, seconds REAL, failed REAL,
    PRIMARY KEY (account, copy, name)
) WITHOUT ROWID;
CREATE TABLE facts (name TEXT PRIMARY KEY, value BLOB) WITHOUT ROWID;
CREATE TABLE starts (id INTEGER PRIMARY KEY, released INTEGER, ledgers BLOB);
CREATE TABLE decisions (
    id INTEGER PRIMARY KEY, shard INTEGER, start INTEGER,
    records INTEGER, true_answers INTEGER, false_shortcuts INTEGER, true_shortcuts INTEGER, run BLOB
);
CREATE INDEX decisions_by_shard ON decisions (shard);
CREATE TABLE shards (shard INTEGER PRIMARY KEY, finished BLOB);
CREATE TABLE outputs (path TEXT PRIMARY KEY, output BLOB) WITHOUT ROWID;
CREATE TABLE tables (name TEXT PRIMARY KEY, data BLOB)
"""
