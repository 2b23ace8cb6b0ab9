-- +goose Up
ALTER TABLE `attachments` ADD COLUMN `drawing` json NULL;
ALTER TABLE `attachments` ADD COLUMN `formats` json NULL;
-- The text that a dashboard kept for its PDF is a document of one block.
UPDATE attachments SET kind = 'DOCUMENT', name = 'document' WHERE kind = 'ROWS' AND name = 'printed';
