import { Failure, type FailureCode, messageOf } from '../../protocol/errors.ts'
import { packBundle } from '../../protocol/plans/bundle.ts'
import { Carrier } from '../../protocol/review/carry.ts'
import type { CommentPayload } from '../../protocol/review/comment.ts'
import { type DocFile, fileAt, type PlanDocument, type Span } from '../../protocol/review/document.ts'
import { isMadeIn, withEdits } from '../../protocol/review/edits.ts'
import { locate } from '../../protocol/review/locate.ts'
import { parsePlan } from '../../protocol/review/plan-document.ts'
import { type Edit, editOf } from '../../protocol/review/suggestions.ts'
import type { Thread } from '../../protocol/review/threads.ts'
import { writeAtomically } from '../atomic-file.ts'
import { fetchDiscussion } from '../discussion.ts'
import type { Target } from '../target.ts'
import { documentsOf } from './documents.ts'
import { findThreads } from './find-threads.ts'
import { refuseIfSession } from './local-file.ts'
import { type FileOnDisk, readOnDisk } from './on-disk.ts'

export interface Applied {
  id: string
  path: string
  /** Where the suggestion stood in the file before this call. */
  line: number
  /** False if the file had the suggestion already. */
  changed: boolean
}

interface Planned {
  id: string
  disk: FileOnDisk
  /** Its offsets count in the file's `source`. If the file has it already, they are those of its own revision. */
  edit: Edit
  changed: boolean
}

/** Writes suggestions into their files, or none if any does not fit. `mayWrite` throws to refuse a file. */
export async function applySuggestions(
  target: Target,
  ids: string[],
  { mayWrite }: { mayWrite?(realPath: string): Promise<unknown> } = {},
): Promise<Applied[]> {
  refuseIfSession(target.link)
  const documentOf = documentsOf(target)
  const planned: Planned[] = []
  for (const thread of findThreads((await fetchDiscussion(target)).comments, ids)) {
    planned.push(await plan(target, thread, await documentOf(thread.revision)))
  }

  const changes = planned.filter(({ changed }) => changed)
  const texts = new Map<string, string>()
  for (const { disk } of changes) {
    if (texts.has(disk.realPath)) continue
    await mayWrite?.(disk.realPath)
    const edits = distinctEdits(changes.filter((other) => other.disk.realPath === disk.realPath))
    const shift = disk.preface.length
    const shifted = edits.map((edit) => ({ ...edit, start: edit.start + shift, end: edit.end + shift }))
    texts.set(disk.realPath, withEdits(disk.text, shifted))
  }
  for (const [path, text] of texts) {
    await writeAtomically(path, text).catch((error) => {
      throw new Failure('unwritable_file', `Cannot write ${path}: ${messageOf(error)}`)
    })
  }
  return planned.map(({ id, disk, edit, changed }) => {
    const line = (disk.preface + disk.source.slice(0, edit.start)).split('\n').length
    return { id, path: disk.realPath, line, changed }
  })
}

async function plan(target: Target, { id, first }: Thread, origin: PlanDocument | undefined): Promise<Planned> {
  const { payload } = first
  const refusal = (code: FailureCode, cause: string): Failure => new Failure(code, `Nothing was changed. ${cause}`)
  if (!payload?.suggestion) throw refusal('not_a_suggestion', `Comment ${id} suggests no text.`)
  const span = origin && locate(origin, payload)
  const original = span && editOf(origin, span, payload)
  if (!original) {
    throw refusal('no_source', `Suggestion ${id} does not match the Markdown behind its words. Make it by hand.`)
  }
  const file = fileAt(origin, span.start)
  const disk = await readOnDisk(target, file.path)
  if (!disk) throw new Failure('not_a_file', 'Name the file that is to be changed, not a link.')
  if (disk.source === file.source) return { id, disk, edit: original, changed: true }
  if (isMadeIn(disk.source, file.source, original)) return { id, disk, edit: original, changed: false }
  const edit = editIn(disk.source, file, span, payload)
  if (edit?.source === original.source) return { id, disk, edit, changed: true }
  throw refusal(
    'text_changed',
    `The text that suggestion ${id} replaces has changed in ${disk.realPath}. Make it by hand.`,
  )
}

/** Finds a suggestion's words again in another text of their file. */
function editIn(text: string, file: DocFile, { start, end }: Span, payload: CommentPayload): Edit | undefined {
  const parse = (source: string): PlanDocument =>
    parsePlan(packBundle({ files: [{ path: file.path, text: source }], images: [] }))
  const document = parse(text)
  const within = { start: start - file.start, end: Math.min(end, file.end - 1) - file.start }
  const span = new Carrier(parse(file.source), document).carry(within)
  return span && editOf(document, span, payload)
}

/** Two reviewers may suggest the very same edit. Any other two that overlap cannot both be made. */
function distinctEdits(changes: Planned[]): Edit[] {
  const sorted = changes.toSorted((a, b) => a.edit.start - b.edit.start)
  return sorted.flatMap(({ id, edit }, index) => {
    const previous = sorted[index - 1]
    if (!previous || previous.edit.end <= edit.start) return [edit]
    if (JSON.stringify(previous.edit) === JSON.stringify(edit)) return []
    throw new Failure(
      'overlapping_suggestions',
      `Nothing was changed. Suggestions ${previous.id} and ${id} change the same words. Apply one of them.`,
    )
  })
}
