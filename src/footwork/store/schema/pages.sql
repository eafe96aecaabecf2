CREATE TABLE pages (
    id INTEGER PRIMARY KEY,
    url TEXT NOT NULL UNIQUE,
    year INTEGER,
    version TEXT NOT NULL,  -- A digest of all that is stored.
    title TEXT NOT NULL,
    markdown TEXT NOT NULL
);
CREATE INDEX page_versions ON pages (url, version);

-- Addresses that redirect to another, or duplicate it.
CREATE TABLE aliases (
    url TEXT PRIMARY KEY,
    target TEXT NOT NULL
) WITHOUT ROWID;

-- What each address of a site gave: to the last finished crawl, and to one that is under way.
CREATE TABLE visits (
    site TEXT NOT NULL,
    finished INTEGER NOT NULL,
    url TEXT NOT NULL,
    record TEXT NOT NULL,
    pending_page TEXT,  -- A page that is stored only if the crawl, once finished, is believed.
    PRIMARY KEY (site, finished, url)
);

-- The keyword index. Terms arrive already split, so SQLite only stems them.
-- The high bits of a passage's rowid are the id of its page.
CREATE VIRTUAL TABLE passages USING fts5 (
    title_terms, heading_terms, label_terms, text_terms, label UNINDEXED, text UNINDEXED,
    tokenize = "porter ascii tokenchars '_.-+#'"
);
INSERT INTO passages (passages, rank) VALUES ('automerge', 16);  -- Rewrite less while crawling.
