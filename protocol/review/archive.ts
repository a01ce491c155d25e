// A whole review as one Markdown file. The command line and the review page write the same.
import type { Cipher } from '../encryption.ts'
import { digest } from '../hashes.ts'
import { entryOf } from '../maps.ts'
import { escaped, fenced, quoted } from '../markdown-text.ts'
import type { SpaceClient } from '../plans/client.ts'
import type { LabelledLink } from '../plans/labelled-links.ts'
import type { PlanLink } from '../plans/link.ts'
import { decryptPlan, type PlanPayload } from '../plans/payload.ts'
import { toPlanFile } from '../plans/plan-file.ts'
import type { Revision, Space } from '../plans/replies.ts'
import { titleOf } from '../plans/title.ts'
import type { DecryptedComment } from './comment.ts'
import { authorOf, commentText, outcomeWords } from './comment-text.ts'
import { inFile, placeText, threadBlocks } from './in-file.ts'
import { placeInOrigin } from './placement.ts'
import { parsePlan } from './plan-document.ts'
import { buildThreads, isCounted, notesOn, type Thread } from './threads.ts'
import { outcomeOf, verdictsOn } from './verdicts.ts'

interface OpenedLink {
  link: PlanLink
  client: SpaceClient
  cipher: Cipher
}

interface ArchivedReview {
  space: Space
  comments: DecryptedComment[]
  links: LabelledLink[]
}

/** The first line of an archive, by which a later one knows that it may replace the file. */
export function archiveMark(spaceId: string): string {
  return `<!-- Planhouse archive of the review ${spaceId} -->`
}

/** The result is meant to be committed, so it holds no key or capability, even of a link that someone has pasted. */
export async function archiveReview({ link, client, cipher }: OpenedLink, discussion: ArchivedReview): Promise<string> {
  const { space, comments, links } = discussion
  const latest = await client.revision(space.latestRevision)
  const payload = await decryptPlan(cipher, latest.payloadCiphertext)
  const outcome = outcomeOf(verdictsOn(comments, latest.revision, digest(latest.payloadCiphertext), links))
  const threads = buildThreads(comments)
  const counted = threads.filter(isCounted)
  const open = counted.filter(({ first }) => !first.resolved).length
  const blocks = [
    archiveMark(space.spaceId),
    `# Review of "${escaped(titleOf(payload))}"`,
    `Shared ${escaped(space.createdAt)}. Verdict on revision ${latest.revision}, the latest: ${outcome ? outcomeWords[outcome] : 'none'}. Threads: ${open} open, ${counted.length - open} resolved. Names are self-declared unless marked as verified.`,
  ]
  const threadsOn = new Map<number, Thread[]>()
  for (const thread of threads) entryOf(threadsOn, thread.revision, () => []).push(thread)
  const parts = [blocks]
  for (let number = 1; number <= latest.revision; number++) {
    const revision = number === latest.revision ? latest : await client.revision(number)
    const plan = await decryptPlan(cipher, revision.payloadCiphertext).catch(() => undefined)
    parts.push(revisionBlocks(revision, plan, threadsOn.get(number) ?? [], discussion))
  }
  return `${parts.flat().join('\n\n')}\n`
    .replace(/(?<=(?:key|cap)(?:=|%3D))[\w-]{43}(?![\w-])/gi, withheld)
    .replaceAll(link.key, withheld)
    .replaceAll(link.capability, withheld)
}

const withheld = '(withheld)'

/** `threads` are those that began on this revision, so their lines are those of the text below them. */
function revisionBlocks(
  revision: Revision,
  plan: PlanPayload | undefined,
  threads: Thread[],
  discussion: ArchivedReview,
): string[] {
  const { links } = discussion
  const { preface, body } = plan ? toPlanFile(plan) : { preface: '', body: '' }
  const document = parsePlan(body)
  const describe = (thread: Thread): string[] => {
    const placed = inFile(thread, placeInOrigin(thread, document), document, preface.split('\n').length - 1)
    const heading = `#### ${placeText(placed)} · ${thread.first.resolved ? 'resolved' : 'open'}`
    return [heading, ...threadBlocks(placed, links)]
  }
  const section = (name: string, blocks: string[]): string[] => (blocks.length > 0 ? [`### ${name}`, ...blocks] : [])
  const texts = document.files.flatMap(({ path, source }) => {
    const text = fenced((path ? source : preface + source).trimEnd(), 'markdown')
    return path ? [`#### ${escaped(path)}`, text] : [text]
  })
  return [
    `## Revision ${revision.revision}`,
    `Pushed ${escaped(revision.createdAt)}.`,
    ...notesOn(threads, revision.revision).map((note) => commentText(note, 'noted', links)),
    ...section('Verdicts', verdictBlocks(revision, threads, discussion)),
    ...section('Threads', threads.filter(isCounted).flatMap(describe)),
    ...section('Text', plan ? texts : ["This revision does not decrypt with the Plan's key."]),
  ]
}

/** Every verdict that was given on a revision, including those that their authors have replaced. */
function verdictBlocks(
  { revision, payloadCiphertext }: Revision,
  threads: Thread[],
  { links }: ArchivedReview,
): string[] {
  const given = threads.flatMap(({ first }) => (first.payload?.verdict ? [first] : []))
  const judged = verdictsOn(given, revision, digest(payloadCiphertext), links)
  return given.map((comment) => {
    const verb = comment.payload.verdict?.decision === 'approve' ? 'approved' : 'requested changes'
    const { counts, reason = 'superseded' } = judged.find((it) => it.comment === comment) ?? {}
    const remark = counts ? '' : ` It does not count (${reason.replace('_', ' ')}).`
    const line = `${authorOf(comment, links)} ${verb} (${escaped(comment.createdAt)}).${remark}`
    return comment.text ? `${line}\n\n${quoted(comment.text)}` : line
  })
}
