import { text as readAll } from 'node:stream/consumers'
import { openPlan } from '../../client/plans/open.ts'
import { addComment, addReply, resolveThreads } from '../../client/plans/respond.ts'
import { canonicalPath } from '../../client/read-file.ts'
import { counted } from '../../protocol/counted.ts'
import { Failure } from '../../protocol/errors.ts'
import { markdownName } from '../../protocol/plans/bundle.ts'
import { clientContext } from '../client-context.ts'
import type { Output } from '../terminal.ts'
import { type AuthorFlags, authorFrom } from './author.ts'

async function typed(text: string): Promise<string> {
  return (text === '-' ? await readAll(process.stdin) : text).replace(/\r\n?/g, '\n')
}

export async function comment(
  [fileOrLink = '', ...otherPaths]: string[],
  text: string,
  flags: AuthorFlags & { line?: string; file?: string },
): Promise<Output> {
  const { line, file } = flags
  if (line !== undefined && !/^0*[1-9]\d*$/.test(line)) throw new Failure('bad_option', '--line takes a number from 1.')
  if (file !== undefined && line === undefined) throw new Failure('bad_option', '--file goes with --line.')
  const context = clientContext()
  const target = await openPlan(context, fileOrLink)
  // A Plan of several files can be named by one of them, whose line is then meant.
  const named = otherPaths.length === 0 && markdownName.test(fileOrLink) ? await canonicalPath(fileOrLink) : undefined
  const place = { line: line === undefined ? undefined : Number(line), file: file ?? named }
  const added = await addComment(context, target, await authorFrom(flags), await typed(text), place)
  return { json: added, text: `Posted comment ${added.id}.` }
}

export async function reply(
  fileOrLink: string,
  id: string,
  text: string,
  flags: AuthorFlags & { resolve?: boolean },
): Promise<Output> {
  const context = clientContext()
  const target = await openPlan(context, fileOrLink)
  const added = await addReply(context, target, await authorFrom(flags), id, await typed(text), flags)
  return { json: added, text: added.resolved ? 'Replied, and resolved the thread.' : 'Replied.' }
}

export async function resolve(fileOrLink: string, ids: string[], { undo }: { undo?: boolean }): Promise<Output> {
  const threads = await resolveThreads(await openPlan(clientContext(), fileOrLink), ids, !undo)
  return {
    json: { [undo ? 'reopened' : 'resolved']: threads },
    text: `${undo ? 'Reopened' : 'Resolved'} ${counted(threads.length, 'thread')}.`,
  }
}
