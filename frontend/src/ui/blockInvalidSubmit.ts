/** Keeps a form from being sent while a field holds an invalid value, such as half a date, and points at that field. */
export function blockInvalidSubmit(event: SubmitEvent) {
  if (!(event.target instanceof HTMLFormElement)) return;
  const inputs = [...event.target.querySelectorAll("input")];
  const invalid = inputs.find(({ validity, disabled }) => !disabled && (validity.badInput || validity.customError));
  if (!invalid) return;
  event.preventDefault();
  event.stopPropagation();
  invalid.closest("details")?.setAttribute("open", "");
  invalid.reportValidity();
}
