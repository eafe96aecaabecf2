-- Records are JSON; the other columns exist to look them up.
CREATE TABLE tasks (
    batch TEXT NOT NULL,
    id TEXT NOT NULL,
    split TEXT NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (batch, id)
);

CREATE TABLE trajectories (
    run TEXT NOT NULL,
    id TEXT NOT NULL,
    record TEXT NOT NULL,
    verdict TEXT,
    PRIMARY KEY (run, id)
);

-- What each stage last finished or planned, so that a command can resume.
CREATE TABLE notes (
    name TEXT PRIMARY KEY,
    value TEXT NOT NULL
);
