import { messageOf } from '../../protocol/errors.ts'
import { confirmAction } from '../ui/dialog.tsx'
import { toast } from '../ui/toast.ts'

interface Step {
  title: string
  consequence: string
  action: string
  work(): Promise<unknown>
}

/** Asks for confirmation, does the work, and loads the list again. */
export function confirmThen(reload: () => void, { title, consequence, action, work }: Step): void {
  confirmAction(title, consequence, action)
    .then((isConfirmed) => isConfirmed && work().finally(reload))
    .catch((error) => toast(`That did not work. ${messageOf(error)}`))
}
