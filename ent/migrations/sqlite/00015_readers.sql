-- +goose Up
CREATE TABLE `questions` (`id` text NOT NULL, `created_at` datetime NOT NULL, `text` text NOT NULL DEFAULT (''), `answer` text NOT NULL DEFAULT (''), `figures` json NULL, `cost` real NOT NULL, `run_id` text NOT NULL, `user_id` text NOT NULL, PRIMARY KEY (`id`), CONSTRAINT `questions_runs_run` FOREIGN KEY (`run_id`) REFERENCES `runs` (`id`) ON DELETE CASCADE, CONSTRAINT `questions_users_user` FOREIGN KEY (`user_id`) REFERENCES `users` (`id`) ON DELETE CASCADE);
CREATE INDEX `question_run_id_user_id` ON `questions` (`run_id`, `user_id`);
CREATE INDEX `question_user_id` ON `questions` (`user_id`);
CREATE TABLE `reader_pages` (`id` text NOT NULL, `created_at` datetime NOT NULL, `digest` text NOT NULL, `title` text NOT NULL, `subtitle` text NOT NULL, `blocks` blob NOT NULL, `run_id` text NOT NULL, PRIMARY KEY (`id`), CONSTRAINT `reader_pages_runs_run` FOREIGN KEY (`run_id`) REFERENCES `runs` (`id`) ON DELETE CASCADE);
CREATE UNIQUE INDEX `readerpage_run_id_digest` ON `reader_pages` (`run_id`, `digest`);
