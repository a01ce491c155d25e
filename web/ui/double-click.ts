/**
 * Makes a double click on a button act once. The first click may put another button under the pointer, or turn Close
 * into Reopen, so the clicks that follow it count only on the same button with the same label.
 */
export function guardAgainstDoubleClicks(): void {
  let first: { button: Element | null; label: string | null | undefined } | undefined
  const guard = (event: MouseEvent): void => {
    const button = (event.target as Element).closest('button')
    const label = button?.textContent
    if (event.detail <= 1) first = { button, label }
    else if (first?.button && (button !== first.button || label !== first.label)) {
      event.preventDefault()
      event.stopPropagation()
    }
  }
  addEventListener('mousedown', guard, { capture: true })
  addEventListener('click', guard, { capture: true })
}
