-- +goose Up
ALTER TABLE `databases` ADD COLUMN `tables` json NULL;
ALTER TABLE `databases` ADD COLUMN `notes` json NULL;
