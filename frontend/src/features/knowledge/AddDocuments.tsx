import { Alert, Button, FileInput } from "@mantine/core";
import { IconFiles, IconPaperclip } from "@tabler/icons-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { CombinedError } from "urql";
import { client } from "@/api/client";
import { graphql } from "@/api/graphql";
import { createUploader } from "@/api/upload";
import { errorMessage, fieldErrors } from "@/lib/errors";
import { EncodingInput } from "@/ui/EncodingInput";
import { FormDialog } from "@/ui/FormDialog";
import { type Document, DocumentFields } from "./queries";

const AddDocument = graphql(
  `mutation AddDocument($input: AddDocumentInput!) { addDocument(input: $input) { ...DocumentFields } }`,
  [DocumentFields],
);

const texts = ".txt,.md,.markdown,.html,.htm,.pdf,.docx";
const images = ".png,.jpg,.jpeg,.gif,.webp";

interface AddDocumentsProps {
  /** Without it, the documents wait for a schedule to name them, and may be images. */
  knowledgeBaseId?: string;
  onAdded?(documents: Document[]): void;
}

export function AddDocuments(props: AddDocumentsProps) {
  const { t } = useTranslation("knowledge");
  const [open, setOpen] = useState(false);
  return (
    <>
      <Button
        size="xs"
        variant="default"
        leftSection={<IconPaperclip size={14} aria-hidden />}
        onClick={() => setOpen(true)}
      >
        {t("addDocuments")}
      </Button>
      {open && <Dialog {...props} onClose={() => setOpen(false)} />}
    </>
  );
}

/** Adds what it can. The files that were refused stay in the field, each with its reason. */
function Dialog({ knowledgeBaseId, onAdded, onClose }: AddDocumentsProps & { onClose(): void }) {
  const { t } = useTranslation("knowledge");
  const [send] = useState(createUploader);
  const [files, setFiles] = useState<File[]>([]);
  const [encoding, setEncoding] = useState("");
  const [refusals, setRefusals] = useState<{ file: File; error: CombinedError }[]>([]);
  const [pending, setPending] = useState(false);

  async function add(file: File) {
    const uploaded = await send(file);
    if (uploaded instanceof CombinedError) return { error: uploaded, data: undefined };
    return client.mutation(AddDocument, {
      input: { uploadId: uploaded.id, knowledgeBaseId, encoding: encoding || undefined },
    });
  }

  async function submit() {
    setPending(true);
    const added: Document[] = [];
    const refused: typeof refusals = [];
    for (const file of files) {
      const { data, error } = await add(file);
      if (error) refused.push({ file, error });
      else if (data) added.push(data.addDocument);
    }
    setPending(false);
    if (added.length > 0) onAdded?.(added);
    setRefusals(refused);
    setFiles(refused.map(({ file }) => file));
    if (refused.length === 0) onClose();
  }

  return (
    <FormDialog
      title={t("addDocuments")}
      size="lg"
      onClose={onClose}
      onSubmit={submit}
      submitLabel={t("add")}
      submitDisabled={files.length === 0}
      pending={pending}
    >
      <FileInput
        multiple
        label={t("files")}
        description={t(knowledgeBaseId ? "formats" : "formatsWithImages")}
        placeholder={t("chooseFile")}
        accept={knowledgeBaseId ? texts : `${texts},${images}`}
        leftSection={<IconFiles size={16} aria-hidden />}
        value={files}
        onChange={setFiles}
      />
      {refusals.map(({ file, error }) => (
        <Alert key={file.name} color="red" py="xs" title={file.name}>
          {errorMessage(error) || t("error.tryAgain")}
        </Alert>
      ))}
      {(encoding || refusals.some(({ error }) => fieldErrors(error).encoding)) && (
        <EncodingInput value={encoding} onChange={setEncoding} />
      )}
    </FormDialog>
  );
}
