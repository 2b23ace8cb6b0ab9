-- +goose Up
ALTER TABLE `runs` ADD COLUMN `dated_at` datetime NULL;
ALTER TABLE `runs` ADD COLUMN `restart_of` text NOT NULL DEFAULT '';
ALTER TABLE `runs` ADD COLUMN `restarted_as` text NOT NULL DEFAULT '';
ALTER TABLE `runs` ADD COLUMN `held_up` bool NOT NULL DEFAULT false;
ALTER TABLE `runs` ADD COLUMN `private_to` text NOT NULL DEFAULT '';
ALTER TABLE `schedules` ADD COLUMN `ticks_per_minute` integer NOT NULL DEFAULT 0;
ALTER TABLE `schedules` ADD COLUMN `auto_resume` bool NOT NULL DEFAULT true;
ALTER TABLE `schedules` ADD COLUMN `try_at` datetime NULL;
ALTER TABLE `schedules` ADD COLUMN `blocked` bool NOT NULL DEFAULT false;
CREATE INDEX `run_queued` ON `runs` (`schedule_id`, `scheduled_at`, `id`, `origin`) WHERE reason_code = 'queued' AND attempts = 0 AND origin <> 'BACKFILL' AND origin <> 'CATCH_UP';
CREATE INDEX `schedule_frequent` ON `schedules` (`owner_id`, `state`, `ticks_per_minute`) WHERE ticks_per_minute > 0;
-- SKIP was the default, and dropped events.
UPDATE schedules SET overlap = 'QUEUE' WHERE event_name <> '' AND overlap = 'SKIP';
