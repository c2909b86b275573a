CREATE TABLE sessions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT
);

CREATE TABLE calls (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    session INTEGER NOT NULL REFERENCES sessions,
    -- The session that follows the call while it is unfinished.
    watcher INTEGER,
    server TEXT NOT NULL,
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    arguments TEXT NOT NULL,
    status TEXT NOT NULL,
    started_ms INTEGER NOT NULL,
    took_ms INTEGER,
    row_count INTEGER,
    star TEXT,
    -- JSON: why the call ended as it did, and how it can go on.
    detail TEXT NOT NULL
);
CREATE INDEX calls_by_server ON calls (server, id);
CREATE INDEX calls_by_name ON calls (server, name, id);
CREATE INDEX calls_by_session ON calls (session, id);
CREATE INDEX calls_running ON calls (server) WHERE status = 'running';
CREATE INDEX calls_starred ON calls (id) WHERE star IS NOT NULL;

-- A result is cut into chunks, so that neither writing nor searching needs a copy of the whole.
CREATE TABLE chunks (
    id INTEGER PRIMARY KEY,
    call INTEGER NOT NULL REFERENCES calls ON DELETE CASCADE,
    page INTEGER NOT NULL,
    -- The key of its entry in `words`; null for a part of a page too large to index.
    indexed INTEGER,
    body BLOB NOT NULL
);
CREATE INDEX chunks_by_call ON chunks (call, page);
CREATE INDEX chunks_unindexed ON chunks (call) WHERE indexed IS NULL;

-- The key is the call's id, shifted left by 20 bits, plus 0 for its request or 1 + the page's number.
CREATE VIRTUAL TABLE words USING fts5(text, content = '', contentless_delete = 1);

CREATE TRIGGER forget_page AFTER DELETE ON chunks WHEN old.indexed IS NOT NULL BEGIN
    DELETE FROM words WHERE rowid = old.indexed;
END;
CREATE TRIGGER forget_request AFTER DELETE ON calls BEGIN
    DELETE FROM words WHERE rowid = old.id << 20;
END;

-- What is remembered for a server: pins, drafts and past uses.
CREATE TABLE notes (
    server TEXT NOT NULL,
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (server, kind, name)
) WITHOUT ROWID;
