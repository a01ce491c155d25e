import type { ComponentChildren, VNode } from 'preact'
import { useState } from 'preact/hooks'
import { messageOf } from '../../protocol/errors.ts'
import { confirmAction, Dialog } from '../ui/dialog.tsx'
import { toast } from '../ui/toast.ts'
import { Form, type FormProps } from './form.tsx'

/** The open dialog, if any, and how to open one. The list behind it is loaded again when it closes. */
export function useDialog(reload: () => void): [VNode | undefined, (make: (onClose: () => void) => VNode) => void] {
  const [dialog, setDialog] = useState<VNode>()
  const close = (): void => {
    setDialog(undefined)
    reload()
  }
  return [dialog, (make) => setDialog(make(close))]
}

interface FormDialogProps extends Omit<FormProps, 'onCancel'> {
  title: string
  onClose(): void
  /** What came of the form. Once there is one, it takes the form's place. */
  result?: ComponentChildren
}

export function FormDialog({ title, onClose, result, ...form }: FormDialogProps): VNode {
  return (
    <Dialog title={title} onClose={onClose}>
      {result || <Form {...form} onCancel={onClose} />}
    </Dialog>
  )
}

interface Confirmation {
  title: string
  consequence: string
  action: string
  work(): Promise<unknown>
}

/** Asks for confirmation, does the work, and loads the list again. */
export function confirmThen(reload: () => void, { title, consequence, action, work }: Confirmation): void {
  confirmAction(title, consequence, action)
    .then((isConfirmed) => isConfirmed && work().finally(reload))
    .catch((error) => toast(`That did not work. ${messageOf(error)}`))
}
