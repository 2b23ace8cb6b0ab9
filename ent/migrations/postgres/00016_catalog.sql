-- +goose Up
ALTER TABLE "databases" ADD COLUMN "tables" jsonb NULL, ADD COLUMN "notes" json NULL;
