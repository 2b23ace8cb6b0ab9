-- +goose Up
CREATE TABLE files (
  id text NOT NULL PRIMARY KEY,
  uploader_id text NOT NULL,
  name text NOT NULL,
  size bigint NOT NULL,
  created_unix bigint NOT NULL
);
CREATE INDEX files_uploader_id ON files (uploader_id);
CREATE TABLE file_parts (
  file_id text NOT NULL REFERENCES files (id) ON DELETE CASCADE,
  seq bigint NOT NULL,
  content bytea NOT NULL,
  PRIMARY KEY (file_id, seq)
);

-- The id is the document's random base plus the passage's place in it. terms is the text as it is searched.
CREATE TABLE passages (
  id bigint NOT NULL PRIMARY KEY,
  document_id text NOT NULL REFERENCES documents (id) ON DELETE CASCADE,
  page bigint NOT NULL,
  embedded_with text NOT NULL DEFAULT '',
  embedding bytea,
  text text NOT NULL,
  terms text NOT NULL
);
CREATE INDEX passages_document_id ON passages (document_id, embedded_with);
CREATE INDEX passage_index ON passages USING gin (array_to_tsvector(string_to_array(terms, ' ')));
