import { fetchArchive, writeArchive } from '../../client/plans/archive.ts'
import { openPlan } from '../../client/plans/open.ts'
import { counted } from '../../protocol/counted.ts'
import { clientContext } from '../client-context.ts'
import { inert, type Output } from '../terminal.ts'

export async function archive(fileOrLink: string, out: string): Promise<Output> {
  const target = await openPlan(clientContext(), fileOrLink)
  const { text, revisions } = await fetchArchive(target)
  if (out === '-') return { json: { archive: text, revisions }, text: text.trimEnd() }
  // The file will be read in terminals too.
  await writeArchive(target, inert(text), out)
  return { json: { path: out, revisions }, text: `Wrote the review of ${counted(revisions, 'revision')} to ${out}.` }
}
