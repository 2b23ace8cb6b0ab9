-- +goose Up
ALTER TABLE "agents" ADD COLUMN "mcp_tools" json NULL;

UPDATE runs SET meta = '{"plain":true}'
WHERE result IS NOT NULL AND schedule_id IN (SELECT id FROM schedules WHERE target_kind = 'SCRIPT' OR target_id = 'http');
