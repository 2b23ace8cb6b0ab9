-- +goose Up
ALTER TABLE "deliveries" ADD COLUMN "line" character varying NOT NULL DEFAULT '', ADD COLUMN "place" character varying NOT NULL DEFAULT 'FRONT';
CREATE INDEX "delivery_line" ON "deliveries" ("line", "place", "id") WHERE due_at IS NOT NULL;
ALTER TABLE "edits" ADD COLUMN "token_name" character varying NOT NULL DEFAULT '';
ALTER TABLE "executions" ADD COLUMN "stdout_masked" boolean NOT NULL DEFAULT false;
ALTER TABLE "schedules" ADD COLUMN "sole_token_id" character varying NOT NULL DEFAULT '';
CREATE TABLE "applied_things" ("id" character varying NOT NULL, "created_at" timestamptz NOT NULL, "resource_id" character varying NOT NULL, "batch" character varying NOT NULL, PRIMARY KEY ("id"));
CREATE UNIQUE INDEX "applied_things_resource_id_key" ON "applied_things" ("resource_id");
ALTER TABLE "alert_routes" ADD COLUMN "language" character varying NOT NULL DEFAULT 'EN';
