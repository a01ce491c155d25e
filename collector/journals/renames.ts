import type { Journal } from '../../agents/usage-source.ts'
import { byFolder, type Consent } from '../consent.ts'
import { neutralName } from '../source.ts'
import type { Cursors } from './cursors.ts'

/** Moves the choice, the cursor and the name of each journal that the agent has renamed. */
export async function followRenames(
  journals: Journal[],
  journalAt: (folder: string) => Journal,
  consent: Consent,
  cursors: Cursors,
): Promise<void> {
  const selection = await consent.read()
  const [choices, excepted] = [byFolder(selection.projects), byFolder(selection.except)]
  const candidates = journals.filter(({ folder }) => !choices.has(folder) && !excepted.has(folder))
  if (candidates.length === 0 || choices.size + excepted.size === 0) return
  const histories = new Map<string, string | undefined>()
  for (const { folder, history } of [...choices.values(), ...excepted.values()]) {
    histories.set(folder, (await cursors.read(folder))?.history ?? history)
  }
  for (const journal of candidates) {
    const folder = await journal.findFormerFolder?.(histories)
    // A journal with a cursor of its own was selected once, so the user has deselected it.
    if (!folder || (await cursors.read(journal.folder))) continue
    const list = excepted.has(folder) ? excepted : choices
    const formerName = list.get(folder)?.name ?? journalAt(folder).name
    const name = formerName ?? (journal.name ? undefined : neutralName(folder))
    list.set(journal.folder, { folder: journal.folder, name, history: histories.get(folder) })
    histories.delete(folder)
    // A folder that an older release of the agent has started again under the former name keeps its choice.
    if (journals.some((it) => it.folder === folder)) list.set(folder, { folder, name: list.get(folder)?.name })
    else list.delete(folder)
    await consent.update(() => ({ projects: [...choices.values()], except: [...excepted.values()] }))
    await cursors.save(journal.folder, await cursors.read(folder))
    await cursors.save(folder, undefined)
  }
}
