-- +goose Up
ALTER TABLE `alerts` ADD COLUMN `in_maintenance` bool NOT NULL DEFAULT false;
ALTER TABLE `runs` ADD COLUMN `alarm` bool NOT NULL DEFAULT false;
ALTER TABLE `alerts` ADD COLUMN `mailed_at` datetime NULL;
ALTER TABLE `alerts` ADD COLUMN `routed_at` datetime NULL;
CREATE INDEX `run_alarm` ON `runs` (`schedule_id`, `scheduled_at`) WHERE alarm;
ALTER TABLE `maintenance_windows` ADD COLUMN `ended_at` datetime NULL;
ALTER TABLE `maintenance_windows` ADD COLUMN `settled_at` datetime NULL;
CREATE TABLE `incidents` (`id` text NOT NULL, `created_at` datetime NOT NULL, `key` text NOT NULL, `trouble` text NOT NULL, `channel_id` text NOT NULL, PRIMARY KEY (`id`), CONSTRAINT `incidents_channels_channel` FOREIGN KEY (`channel_id`) REFERENCES `channels` (`id`) ON DELETE CASCADE);
CREATE UNIQUE INDEX `incident_channel_id_key` ON `incidents` (`channel_id`, `key`);
CREATE INDEX `incident_trouble` ON `incidents` (`trouble`);

-- An alert that is not due, or that is due for its recovery, has been told.
UPDATE alerts SET mailed_at = created_at WHERE NOT mail_due OR resolved_at IS NOT NULL;
UPDATE alerts SET routed_at = created_at WHERE NOT route_due OR resolved_at IS NOT NULL;

UPDATE runs SET alarm = true WHERE schedule_id IN (SELECT id FROM schedules WHERE target_kind = 'WATCH')
  AND reason_code <> 'quiet' AND CAST(meta AS text) LIKE '%"alarm":true%';

-- The incidents that routes and notifications may have open keep their keys. To resolve one too many does no harm.
INSERT INTO incidents (id, created_at, channel_id, key, trouble)
SELECT 'inc_' || min(a.id) || r.channel_id, min(a.created_at), r.channel_id, a.key,
  min(CASE WHEN a.kind IN ('RUN_FAILED', 'DEAD_LETTER', 'WATCH_ALARM') THEN a.schedule_id ELSE a.key END)
FROM alerts a CROSS JOIN alert_routes r JOIN channels c ON c.id = r.channel_id
WHERE c.kind = 'PAGERDUTY' AND a.routed_at IS NOT NULL AND (a.resolved_at IS NULL OR a.route_due)
GROUP BY r.channel_id, a.key;
INSERT INTO incidents (id, created_at, channel_id, key, trouble)
SELECT 'inc_' || min(d.id), min(r.created_at), d.channel_id, r.schedule_id || r.part_name, r.schedule_id
FROM deliveries d JOIN runs r ON r.id = d.run_id JOIN channels c ON c.id = d.channel_id
WHERE c.kind = 'PAGERDUTY' AND (r.status = 'FAILED' OR r.alarm)
  AND r.schedule_id IN (SELECT schedule_id FROM alerts WHERE resolved_at IS NULL AND kind IN ('RUN_FAILED', 'WATCH_ALARM'))
GROUP BY d.channel_id, r.schedule_id, r.part_name;
