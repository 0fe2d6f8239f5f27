-- Format 1. Times are Unix milliseconds on the database's clock.

CREATE TABLE publicar_format (version BIGINT NOT NULL);
INSERT INTO publicar_format VALUES (1);

CREATE TABLE publicar_brands (
    brand TEXT PRIMARY KEY,
    enrolled_at BIGINT NOT NULL
);

-- A row binds a piece only while its owner, a run, is alive.
CREATE TABLE publicar_locks (
    brand TEXT NOT NULL,
    piece TEXT NOT NULL,
    owner BIGINT NOT NULL,
    PRIMARY KEY (brand, piece)
);

-- A renamed piece keeps its rows under the original id. `piece` is its new id, or `channel/content`
-- for an edited variant, by which it is known if it is renamed later.
CREATE TABLE publicar_renames (
    brand TEXT NOT NULL,
    piece TEXT NOT NULL,
    original TEXT NOT NULL,
    PRIMARY KEY (brand, piece)
);

-- `state` is written with each step, and is what is true if the run dies there.
CREATE TABLE publicar_deliveries (
    brand TEXT NOT NULL,
    piece TEXT NOT NULL,
    channel TEXT NOT NULL,
    repeat BIGINT NOT NULL,
    state TEXT NOT NULL,
    closed BIGINT NOT NULL,
    expected BIGINT NOT NULL,
    key TEXT NOT NULL,
    content TEXT NOT NULL,
    remote_id TEXT,
    url TEXT,
    error TEXT,
    actor TEXT NOT NULL,
    updated_at BIGINT NOT NULL,
    PRIMARY KEY (brand, piece, channel, repeat)
);
CREATE INDEX publicar_deliveries_content ON publicar_deliveries (brand, content);
CREATE INDEX publicar_deliveries_doubtful ON publicar_deliveries (brand, state) WHERE state = 'doubtful';

CREATE TABLE publicar_steps (
    brand TEXT NOT NULL,
    piece TEXT NOT NULL,
    channel TEXT NOT NULL,
    repeat BIGINT NOT NULL,
    step TEXT NOT NULL,
    state TEXT NOT NULL DEFAULT 'pending',
    revision BIGINT NOT NULL DEFAULT 0,
    visible BIGINT NOT NULL DEFAULT 1,
    key TEXT NOT NULL DEFAULT '',
    content TEXT NOT NULL DEFAULT '',
    fingerprint TEXT NOT NULL DEFAULT '',
    destination TEXT NOT NULL DEFAULT '',
    repeated BIGINT NOT NULL DEFAULT 0,
    started_at BIGINT NOT NULL DEFAULT 0,
    ended_at BIGINT NOT NULL DEFAULT 0,
    probe TEXT,
    receipt TEXT,
    remote_id TEXT,
    error TEXT,
    PRIMARY KEY (brand, piece, channel, repeat, step)
);
CREATE INDEX publicar_steps_remote ON publicar_steps (remote_id) WHERE remote_id IS NOT NULL;
CREATE INDEX publicar_steps_open ON publicar_steps (brand, channel) WHERE state IN ('intent', 'unknown');

-- A post found by looking goes to the one step that claims it first.
CREATE TABLE publicar_claims (
    brand TEXT NOT NULL,
    channel TEXT NOT NULL,
    remote_id TEXT NOT NULL,
    claimant TEXT NOT NULL,
    PRIMARY KEY (brand, channel, remote_id)
);
