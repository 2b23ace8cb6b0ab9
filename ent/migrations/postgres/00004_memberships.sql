-- +goose Up
-- Every request looks up the groups of one user; the table's own key starts with the group.
CREATE INDEX group_users_user_id ON group_users (user_id, group_id);
