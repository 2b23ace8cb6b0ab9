-- +goose Up
-- A search reads this narrow index in place of the table.
CREATE INDEX schedule_search ON schedules (id, search_text, source, state, owner_id);
