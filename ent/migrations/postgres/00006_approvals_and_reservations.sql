-- +goose Up
ALTER TABLE "runs" ADD COLUMN "event_size" bigint NOT NULL DEFAULT 0;
CREATE INDEX "run_event" ON "runs" ("schedule_id", "event_size") WHERE origin = 'EVENT' AND finished_at IS NULL AND attempts = 0;
CREATE TABLE "reservations" ("id" character varying NOT NULL, "created_at" timestamptz NOT NULL, "user_id" character varying NOT NULL, "schedule_id" character varying NOT NULL, "run_id" character varying NOT NULL, "epoch" bigint NOT NULL, "model_id" character varying NOT NULL, "most_tokens" bigint NOT NULL, "most_cost" double precision NOT NULL, "input_tokens" bigint NOT NULL, "output_tokens" bigint NOT NULL, "cost" double precision NOT NULL, PRIMARY KEY ("id"));
ALTER TABLE "inbound_hooks" ADD COLUMN "made_by" character varying NOT NULL DEFAULT '';
ALTER TABLE "memories" ADD COLUMN "private_to" character varying NOT NULL DEFAULT '';
ALTER TABLE "messages" ADD COLUMN "private_to" character varying NOT NULL DEFAULT '';
ALTER TABLE "models" ADD COLUMN "input_priced" boolean NOT NULL DEFAULT true, ADD COLUMN "output_priced" boolean NOT NULL DEFAULT true;
ALTER TABLE "tokens" ADD COLUMN "suspended" boolean NOT NULL DEFAULT false;
ALTER TABLE "alerts" ADD COLUMN "recovered" boolean NOT NULL DEFAULT false;
ALTER TABLE "event_receipts" ADD COLUMN "owed" jsonb NULL;
ALTER TABLE "users" ADD COLUMN "oidc_refresh_sealed" bytea NULL;
ALTER TABLE "steps" ADD COLUMN "input" character varying NOT NULL DEFAULT '', ADD COLUMN "acts" boolean NOT NULL DEFAULT false;
CREATE TABLE "edits" ("id" character varying NOT NULL, "created_at" timestamptz NOT NULL, "resource_id" character varying NOT NULL, "version" bigint NOT NULL DEFAULT 0, "author_id" character varying NOT NULL, "changes" json NULL, PRIMARY KEY ("id"));
CREATE INDEX "edit_resource_id_id" ON "edits" ("resource_id", "id");
CREATE TABLE "consents" ("id" character varying NOT NULL, "created_at" timestamptz NOT NULL, "user_id" character varying NOT NULL, "edit_id" character varying NOT NULL, PRIMARY KEY ("id"), CONSTRAINT "consents_edits_edit" FOREIGN KEY ("edit_id") REFERENCES "edits" ("id") ON DELETE CASCADE);
CREATE UNIQUE INDEX "consent_edit_id_user_id" ON "consents" ("edit_id", "user_id");
CREATE TABLE "source_uses" ("id" character varying NOT NULL, "created_at" timestamptz NOT NULL, "source_id" character varying NOT NULL, "schedule_id" character varying NOT NULL, PRIMARY KEY ("id"), CONSTRAINT "source_uses_schedules_schedule" FOREIGN KEY ("schedule_id") REFERENCES "schedules" ("id") ON DELETE CASCADE);
CREATE UNIQUE INDEX "sourceuse_schedule_id_source_id" ON "source_uses" ("schedule_id", "source_id");
CREATE INDEX "sourceuse_source_id" ON "source_uses" ("source_id");
UPDATE alerts SET recovered = true WHERE resolved_at IS NOT NULL AND kind <> 'APPROVAL' AND (mail_due OR NOT "read");
-- The audit log knows who made a webhook.
UPDATE inbound_hooks SET made_by = COALESCE((SELECT actor_id FROM audit_entries a
	WHERE a.resource_id = inbound_hooks.schedule_id AND a.action = 'createInboundHook' ORDER BY a.id DESC LIMIT 1), '');
-- A price that was left out was stored as zero.
INSERT INTO alerts (id, created_at, last_at, user_id, kind, "key", subject, detail)
	SELECT 'alr_' || substr(u.id, 5), now(), now(), u.id, 'FREE_MODELS', 'free models', m.names,
		'Their prices are zero, so money budgets do not hold them. Enter the prices of those that are not free.'
	FROM users u, (SELECT string_agg(name, ', ') AS names FROM models WHERE input_price = 0 AND output_price = 0) m
	WHERE u.admin AND NOT u.disabled AND m.names IS NOT NULL;
