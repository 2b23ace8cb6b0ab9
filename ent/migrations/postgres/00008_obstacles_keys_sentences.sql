-- +goose Up
ALTER TABLE "audit_entries" ADD COLUMN "sentence" text NOT NULL DEFAULT '', ADD COLUMN "search_text" text NOT NULL DEFAULT '';
ALTER TABLE "schedules" ADD COLUMN "sort_name" character varying NOT NULL DEFAULT '', ADD COLUMN "key" character varying NOT NULL DEFAULT '', ADD COLUMN "key_digest" character varying NOT NULL DEFAULT '', ADD COLUMN "obstacle" character varying NOT NULL DEFAULT '';
CREATE INDEX "schedule_target_kind_target_id_owner_id" ON "schedules" ("target_kind", "target_id", "owner_id");
CREATE INDEX "schedule_sort_name_id" ON "schedules" ("sort_name", "id");
CREATE UNIQUE INDEX "schedule_owner_id_key" ON "schedules" ("owner_id", "key") WHERE key <> '';
CREATE INDEX "schedule_obstacle" ON "schedules" ("obstacle") WHERE obstacle <> '';
DROP INDEX schedule_target_kind_target_id;
DROP INDEX schedule_name_id;
UPDATE schedules SET sort_name = lower(name);
