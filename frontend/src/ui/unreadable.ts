/** Stops a form in which a field holds what it cannot hand over, such as half a date, and points at that field. */
export function refuseUnreadable(event: SubmitEvent) {
  if (!(event.target instanceof HTMLFormElement)) return;
  const inputs = [...event.target.querySelectorAll("input")];
  const unreadable = inputs.find(({ validity, disabled }) => !disabled && (validity.badInput || validity.customError));
  if (!unreadable) return;
  event.preventDefault();
  event.stopPropagation();
  unreadable.closest("details")?.setAttribute("open", "");
  unreadable.reportValidity();
}
