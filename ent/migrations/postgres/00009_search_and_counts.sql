-- +goose Up
ALTER TABLE instances ADD COLUMN named bool NOT NULL DEFAULT false;
UPDATE providers SET max_concurrent_calls = 100 WHERE max_concurrent_calls = 0;

-- The groups of two and of three letters in a text. They stand apart from schedules, whose rows change with every tick.
-- +goose StatementBegin
CREATE FUNCTION grams_of(whole text) RETURNS text[] LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
  letters text[] := string_to_array(whole, NULL);
BEGIN
  RETURN ARRAY(SELECT unnest(ARRAY[a || b, a || b || COALESCE(c, '')]) FROM unnest(letters, letters[2:], letters[3:]) AS l (a, b, c) WHERE b IS NOT NULL);
END $$;
-- +goose StatementEnd
CREATE TABLE schedule_texts (id varchar PRIMARY KEY REFERENCES schedules ON DELETE CASCADE, grams text[] COLLATE "C" NOT NULL);
INSERT INTO schedule_texts SELECT id, grams_of(search_text) FROM schedules;
CREATE INDEX schedule_grams ON schedule_texts USING gin (grams) WITH (gin_pending_list_limit = 1024);
CREATE TABLE schedule_counts (state text NOT NULL, n bigint NOT NULL);
INSERT INTO schedule_counts SELECT state, count(*) FROM schedules WHERE source <> 'SYSTEM' GROUP BY state;
-- +goose StatementBegin
CREATE FUNCTION schedules_changed() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  CASE TG_NAME
  WHEN 'schedules_insert' THEN
    INSERT INTO schedule_texts SELECT id, grams_of(search_text) FROM added;
    INSERT INTO schedule_counts SELECT state, count(*) FROM added WHERE source <> 'SYSTEM' GROUP BY state;
  WHEN 'schedules_text' THEN
    UPDATE schedule_texts SET grams = grams_of(new.search_text) WHERE id = new.id;
  WHEN 'schedules_state' THEN
    INSERT INTO schedule_counts VALUES (old.state, -1), (new.state, 1);
  ELSE
    INSERT INTO schedule_counts VALUES (old.state, -1);
  END CASE;
  RETURN NULL;
END $$;
-- +goose StatementEnd
CREATE TRIGGER schedules_insert AFTER INSERT ON schedules REFERENCING NEW TABLE AS added EXECUTE FUNCTION schedules_changed();
CREATE TRIGGER schedules_text AFTER UPDATE OF search_text ON schedules FOR EACH ROW WHEN (old.search_text <> new.search_text) EXECUTE FUNCTION schedules_changed();
CREATE TRIGGER schedules_state AFTER UPDATE OF state ON schedules FOR EACH ROW WHEN (old.state <> new.state AND new.source <> 'SYSTEM') EXECUTE FUNCTION schedules_changed();
CREATE TRIGGER schedules_delete AFTER DELETE ON schedules FOR EACH ROW WHEN (old.source <> 'SYSTEM') EXECUTE FUNCTION schedules_changed();
