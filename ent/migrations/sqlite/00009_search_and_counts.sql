-- +goose Up
ALTER TABLE instances ADD COLUMN named bool NOT NULL DEFAULT false;
UPDATE providers SET max_concurrent_calls = 100 WHERE max_concurrent_calls = 0;

-- A migration that rebuilds schedules must make these triggers again.
CREATE TABLE schedule_texts (n integer PRIMARY KEY, id text NOT NULL UNIQUE);
CREATE VIRTUAL TABLE schedule_index USING fts5 (text, content = '', contentless_delete = 1, tokenize = 'trigram case_sensitive 1', detail = none);
CREATE VIRTUAL TABLE schedule_grams USING fts5vocab (schedule_index, row);
CREATE TABLE schedule_counts (state text PRIMARY KEY, n integer NOT NULL);
INSERT INTO schedule_texts (id) SELECT id FROM schedules;
INSERT INTO schedule_index (rowid, text) SELECT t.n, s.search_text || ' ' FROM schedule_texts t JOIN schedules s ON s.id = t.id;
INSERT INTO schedule_counts SELECT column1, (SELECT count(*) FROM schedules WHERE state = column1 AND source <> 'SYSTEM')
  FROM (VALUES ('ACTIVE'), ('PAUSED'), ('DEAD_LETTER'), ('ENDED'));
-- +goose StatementBegin
CREATE TRIGGER schedules_insert AFTER INSERT ON schedules BEGIN
  INSERT INTO schedule_texts (id) VALUES (new.id);
  INSERT INTO schedule_index (rowid, text) VALUES (last_insert_rowid(), new.search_text || ' ');
  UPDATE schedule_counts SET n = n + 1 WHERE state = new.state AND new.source <> 'SYSTEM';
END;
-- +goose StatementEnd
-- +goose StatementBegin
CREATE TRIGGER schedules_text AFTER UPDATE OF search_text ON schedules WHEN old.search_text <> new.search_text BEGIN
  UPDATE schedule_index SET text = new.search_text || ' ' WHERE rowid = (SELECT n FROM schedule_texts WHERE id = new.id);
END;
-- +goose StatementEnd
-- +goose StatementBegin
CREATE TRIGGER schedules_state AFTER UPDATE OF state ON schedules WHEN old.state <> new.state AND new.source <> 'SYSTEM' BEGIN
  UPDATE schedule_counts SET n = n + iif(state = new.state, 1, -1) WHERE state IN (old.state, new.state);
END;
-- +goose StatementEnd
-- +goose StatementBegin
CREATE TRIGGER schedules_delete AFTER DELETE ON schedules BEGIN
  DELETE FROM schedule_index WHERE rowid = (SELECT n FROM schedule_texts WHERE id = old.id);
  DELETE FROM schedule_texts WHERE id = old.id;
  UPDATE schedule_counts SET n = n - 1 WHERE state = old.state AND old.source <> 'SYSTEM';
END;
-- +goose StatementEnd
