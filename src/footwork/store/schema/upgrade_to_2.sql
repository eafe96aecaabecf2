-- For a large index, each common term's passages and scores. It is emptied when the index changes.
CREATE TABLE IF NOT EXISTS postings (
    term TEXT PRIMARY KEY,
    passages BLOB NOT NULL,
    scores BLOB NOT NULL
);

CREATE INDEX IF NOT EXISTS attempts ON trajectories (run, json_extract(record, '$.task_id'));
