-- +goose Up
ALTER TABLE `deliveries` ADD COLUMN `line` text NOT NULL DEFAULT '';
ALTER TABLE `deliveries` ADD COLUMN `place` text NOT NULL DEFAULT 'FRONT';
ALTER TABLE `schedules` ADD COLUMN `sole_token_id` text NOT NULL DEFAULT '';
ALTER TABLE `edits` ADD COLUMN `token_name` text NOT NULL DEFAULT '';
ALTER TABLE `executions` ADD COLUMN `stdout_masked` bool NOT NULL DEFAULT (false);
CREATE INDEX `delivery_line` ON `deliveries` (`line`, `place`, `id`) WHERE due_at IS NOT NULL;
CREATE TABLE `applied_things` (`id` text NOT NULL, `created_at` datetime NOT NULL, `resource_id` text NOT NULL, `batch` text NOT NULL, PRIMARY KEY (`id`));
CREATE UNIQUE INDEX `applied_things_resource_id_key` ON `applied_things` (`resource_id`);
ALTER TABLE `alert_routes` ADD COLUMN `language` text NOT NULL DEFAULT 'EN';
