-- +goose Up
-- Room in each page lets a changed counter or lease stay there, with no new index entries.
ALTER TABLE schedules SET (fillfactor = 80);
