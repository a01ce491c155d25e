import { CopyField } from '../ui/copy-field.tsx'
import { Dialog, showDialog } from '../ui/dialog.tsx'

export function showLink(url: string, note: string): Promise<void> {
  return showDialog<void>((close) => (
    <Dialog title="Link to this message" onClose={() => close()}>
      <CopyField label="Link" value={url} />
      <p class="hint">{note}</p>
    </Dialog>
  ))
}
