import { writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { openLink } from '../../client/target.ts'
import { sendDirectly } from '../../client/transport.ts'
import { digest } from '../../protocol/hashes.ts'
import { parseLink } from '../../protocol/plans/link.ts'
import { decryptPlan } from '../../protocol/plans/payload.ts'
import type { ReadableComment } from '../../protocol/review/comment.ts'
import {
  aboutSelection,
  aboutThread,
  aboutVerdict,
  composeComment,
  type Subject,
} from '../../protocol/review/compose.ts'
import { parseDocument } from '../../protocol/review/document.ts'
import type { Machines } from './machines.ts'
import { firstRevision, secondRevision } from './made-up-plan.ts'

type PlanLinks = Record<'reviewerUrl' | 'maintainerUrl', string>

/** A Plan in its second revision, with one thread resolved, some carried over and one new. */
export async function reviewPlan(machines: Machines): Promise<PlanLinks> {
  const laptop = await machines.laptop('author')
  const file = join(laptop.folder, 'plan.md')
  await writeFile(file, firstRevision)
  const { reviewerUrl, maintainerUrl } = await laptop.run<PlanLinks>('share', file, '--server', machines.url)
  const takeSeats = (): Promise<[Reader, Reader]> =>
    Promise.all([read(reviewerUrl, 'Made-up reviewer'), read(maintainerUrl, 'Made-up maintainer')])

  const [reviewer, author] = await takeSeats()
  const retries = await reviewer.say(reviewer.words('five times, a minute apart'), 'That will not outlast an outage.')
  await author.say(aboutThread(retries), 'Agreed. The next revision backs off for a day.')
  await reviewer.say({ ...reviewer.words('see and replay'), suggestion: { replacement: 'see, filter and replay' } }, '')
  const order = await reviewer.say(reviewer.words('claims due rows'), "Can one order's events overtake each other?")
  await author.say(aboutThread(order), 'Yes, after a retry. Would a sequence number in each event do?')
  const verdict = await reviewer.say(reviewer.changesRequested, 'Good shape. The retries need another look.')

  await writeFile(file, secondRevision)
  await laptop.run('push', file)
  await author.resolve(retries)
  await author.resolve(verdict)
  const [returning] = await takeSeats()
  await returning.say(returning.words('get an event twice'), 'Tell customers before the flag goes on.')
  return { reviewerUrl, maintainerUrl }
}

interface Reader {
  words(quote: string): Subject
  changesRequested: Subject
  say(subject: Subject, text: string): Promise<ReadableComment>
  resolve(comment: ReadableComment): Promise<void>
}

/** Someone who has the latest revision open. */
async function read(url: string, displayName: string): Promise<Reader> {
  const { client, cipher } = await openLink({ send: sendDirectly }, parseLink(url))
  const { revision, payloadCiphertext } = await client.latestRevision()
  const document = parseDocument((await decryptPlan(cipher, payloadCiphertext)).body)
  return {
    words(quote) {
      const start = document.text.indexOf(quote)
      return aboutSelection(document, revision, { start, end: start + quote.length })
    },
    changesRequested: aboutVerdict('request_changes', revision, digest(payloadCiphertext)),
    async say(subject, text) {
      const payload = composeComment(subject, { displayName, text, latestRevision: revision, now: new Date() })
      return { ...(await client.addComment({ ciphertext: await cipher.encrypt(payload) })), payload, text }
    },
    resolve: ({ id }) => client.setCommentState(id, 'resolve'),
  }
}
