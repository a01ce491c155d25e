import { type ComponentChildren, render, type VNode } from 'preact'
import { useLayoutEffect, useRef } from 'preact/hooks'
import { Icon } from './icon.tsx'

interface DialogProps {
  title: string
  onClose(): void
  children: ComponentChildren
}

/**
 * A dialog is modal for as long as it is rendered. It stays open while something in it is marked `aria-busy`, because
 * closing it would look as if that work had been called off.
 */
export function Dialog({ title, onClose, children }: DialogProps): VNode {
  const dialog = useRef<HTMLDialogElement>(null)
  useLayoutEffect(() => {
    const opener = document.activeElement
    dialog.current?.showModal()
    // The browser gives the focus back only to a dialog that closes, not to one that is removed.
    return () => queueMicrotask(() => opener instanceof HTMLElement && opener.focus({ preventScroll: true }))
  }, [])
  useLayoutEffect(() => {
    // Back changes the screen that the dialog was about.
    addEventListener('popstate', onClose)
    return () => removeEventListener('popstate', onClose)
  }, [onClose])
  const closeUnlessBusy = (): void => {
    // A page cannot refuse a second Escape, so the dialog is opened again.
    if (dialog.current?.querySelector('[aria-busy="true"]')) dialog.current.showModal()
    else onClose()
  }
  return (
    <dialog ref={dialog} aria-label={title} onClose={closeUnlessBusy}>
      <div class="stack">
        <div class="row">
          <h2 class="grow">{title}</h2>
          <button type="button" class="quiet" aria-label="Close" onClick={closeUnlessBusy}>
            <Icon name="cross" />
          </button>
        </div>
        {children}
      </div>
    </dialog>
  )
}

/** Renders a dialog outside the page's own tree, until it calls `finish`. */
export function showDialog<T>(content: (finish: (result: T) => void) => VNode): Promise<T> {
  const holder = document.body.appendChild(document.createElement('div'))
  return new Promise<T>((finish) => render(content(finish), holder)).finally(() => {
    render(null, holder)
    holder.remove()
  })
}

/** Asks before something that cannot be undone. `action` is the label of the button that goes ahead. */
export function confirmAction(title: string, consequence: ComponentChildren, action: string): Promise<boolean> {
  return showDialog<boolean>((answer) => (
    <Dialog title={title} onClose={() => answer(false)}>
      <p>{consequence}</p>
      <div class="row">
        <button type="button" class="danger" onClick={() => answer(true)}>
          {action}
        </button>
        <button type="button" onClick={() => answer(false)}>
          Cancel
        </button>
      </div>
    </Dialog>
  ))
}
