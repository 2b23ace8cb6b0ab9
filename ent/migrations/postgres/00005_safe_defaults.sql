-- +goose Up
ALTER TABLE "runs" ADD COLUMN "dated_at" timestamptz NULL, ADD COLUMN "restart_of" character varying NOT NULL DEFAULT '', ADD COLUMN "restarted_as" character varying NOT NULL DEFAULT '', ADD COLUMN "held_up" boolean NOT NULL DEFAULT false, ADD COLUMN "private_to" character varying NOT NULL DEFAULT '';
CREATE INDEX "run_queued" ON "runs" ("schedule_id", "scheduled_at", "id", "origin") WHERE reason_code = 'queued' AND attempts = 0 AND origin <> 'BACKFILL' AND origin <> 'CATCH_UP';
ALTER TABLE "schedules" ADD COLUMN "ticks_per_minute" bigint NOT NULL DEFAULT 0, ADD COLUMN "auto_resume" boolean NOT NULL DEFAULT true, ADD COLUMN "try_at" timestamptz NULL, ADD COLUMN "blocked" boolean NOT NULL DEFAULT false;
CREATE INDEX "schedule_frequent" ON "schedules" ("owner_id", "state", "ticks_per_minute") WHERE ticks_per_minute > 0;
-- SKIP was the default, and dropped events.
UPDATE schedules SET overlap = 'QUEUE' WHERE event_name <> '' AND overlap = 'SKIP';
