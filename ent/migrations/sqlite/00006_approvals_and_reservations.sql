-- +goose Up
ALTER TABLE `alerts` ADD COLUMN `recovered` bool NOT NULL DEFAULT false;
ALTER TABLE `inbound_hooks` ADD COLUMN `made_by` text NOT NULL DEFAULT '';
ALTER TABLE `memories` ADD COLUMN `private_to` text NOT NULL DEFAULT '';
ALTER TABLE `messages` ADD COLUMN `private_to` text NOT NULL DEFAULT '';
ALTER TABLE `models` ADD COLUMN `input_priced` bool NOT NULL DEFAULT true;
ALTER TABLE `models` ADD COLUMN `output_priced` bool NOT NULL DEFAULT true;
ALTER TABLE `runs` ADD COLUMN `event_size` integer NOT NULL DEFAULT 0;
ALTER TABLE `steps` ADD COLUMN `input` text NOT NULL DEFAULT '';
ALTER TABLE `steps` ADD COLUMN `acts` bool NOT NULL DEFAULT false;
ALTER TABLE `tokens` ADD COLUMN `suspended` bool NOT NULL DEFAULT false;
ALTER TABLE `event_receipts` ADD COLUMN `owed` json NULL;
CREATE INDEX `run_event` ON `runs` (`schedule_id`, `event_size`) WHERE origin = 'EVENT' AND finished_at IS NULL AND attempts = 0;
ALTER TABLE `users` ADD COLUMN `oidc_refresh_sealed` blob NULL;
CREATE TABLE `consents` (`id` text NOT NULL, `created_at` datetime NOT NULL, `user_id` text NOT NULL, `edit_id` text NOT NULL, PRIMARY KEY (`id`), CONSTRAINT `consents_edits_edit` FOREIGN KEY (`edit_id`) REFERENCES `edits` (`id`) ON DELETE CASCADE);
CREATE UNIQUE INDEX `consent_edit_id_user_id` ON `consents` (`edit_id`, `user_id`);
CREATE TABLE `edits` (`id` text NOT NULL, `created_at` datetime NOT NULL, `resource_id` text NOT NULL, `version` integer NOT NULL DEFAULT (0), `author_id` text NOT NULL, `changes` json NULL, PRIMARY KEY (`id`));
CREATE INDEX `edit_resource_id_id` ON `edits` (`resource_id`, `id`);
CREATE TABLE `reservations` (`id` text NOT NULL, `created_at` datetime NOT NULL, `user_id` text NOT NULL, `schedule_id` text NOT NULL, `run_id` text NOT NULL, `epoch` integer NOT NULL, `model_id` text NOT NULL, `most_tokens` integer NOT NULL, `most_cost` real NOT NULL, `input_tokens` integer NOT NULL, `output_tokens` integer NOT NULL, `cost` real NOT NULL, PRIMARY KEY (`id`));
CREATE TABLE `source_uses` (`id` text NOT NULL, `created_at` datetime NOT NULL, `source_id` text NOT NULL, `schedule_id` text NOT NULL, PRIMARY KEY (`id`), CONSTRAINT `source_uses_schedules_schedule` FOREIGN KEY (`schedule_id`) REFERENCES `schedules` (`id`) ON DELETE CASCADE);
CREATE UNIQUE INDEX `sourceuse_schedule_id_source_id` ON `source_uses` (`schedule_id`, `source_id`);
CREATE INDEX `sourceuse_source_id` ON `source_uses` (`source_id`);
UPDATE alerts SET recovered = true WHERE resolved_at IS NOT NULL AND kind <> 'APPROVAL' AND (mail_due OR NOT "read");
-- The audit log knows who made a webhook.
UPDATE inbound_hooks SET made_by = COALESCE((SELECT actor_id FROM audit_entries a
	WHERE a.resource_id = inbound_hooks.schedule_id AND a.action = 'createInboundHook' ORDER BY a.id DESC LIMIT 1), '');
-- A price that was left out was stored as zero.
INSERT INTO alerts (id, created_at, last_at, user_id, kind, "key", subject, detail)
	SELECT 'alr_' || substr(u.id, 5), strftime('%Y-%m-%d %H:%M:%f+00:00', 'now'), strftime('%Y-%m-%d %H:%M:%f+00:00', 'now'), u.id, 'FREE_MODELS', 'free models', m.names,
		'Their prices are zero, so money budgets do not hold them. Enter the prices of those that are not free.'
	FROM users u, (SELECT group_concat(name, ', ') AS names FROM models WHERE input_price = 0 AND output_price = 0) m
	WHERE u.admin AND NOT u.disabled AND m.names IS NOT NULL;
