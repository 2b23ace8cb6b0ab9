-- +goose Up
CREATE TABLE files (
  id text NOT NULL PRIMARY KEY,
  uploader_id text NOT NULL,
  name text NOT NULL,
  size integer NOT NULL,
  created_unix integer NOT NULL
);
CREATE INDEX files_uploader_id ON files (uploader_id);
CREATE TABLE file_parts (
  file_id text NOT NULL REFERENCES files (id) ON DELETE CASCADE,
  seq integer NOT NULL,
  content blob NOT NULL,
  PRIMARY KEY (file_id, seq)
);

-- The id is the document's random base plus the passage's place in it. terms is the text as it is searched.
CREATE TABLE passages (
  id integer NOT NULL PRIMARY KEY,
  document_id text NOT NULL REFERENCES documents (id) ON DELETE CASCADE,
  page integer NOT NULL,
  embedded_with text NOT NULL DEFAULT '',
  embedding blob,
  text text NOT NULL,
  terms text NOT NULL
);
CREATE INDEX passages_document_id ON passages (document_id, embedded_with);
CREATE VIRTUAL TABLE passage_index USING fts5 (terms, content = 'passages', content_rowid = 'id', tokenize = 'ascii', detail = none);
-- +goose StatementBegin
CREATE TRIGGER passages_insert AFTER INSERT ON passages BEGIN
  INSERT INTO passage_index (rowid, terms) VALUES (new.id, new.terms);
END;
-- +goose StatementEnd
-- +goose StatementBegin
CREATE TRIGGER passages_delete AFTER DELETE ON passages BEGIN
  INSERT INTO passage_index (passage_index, rowid, terms) VALUES ('delete', old.id, old.terms);
END;
-- +goose StatementEnd
