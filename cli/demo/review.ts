import { writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { openLink } from '../../client/target.ts'
import { sendDirectly } from '../../client/transport.ts'
import { digest } from '../../protocol/hashes.ts'
import { parseLink } from '../../protocol/plans/link.ts'
import { decryptPlan } from '../../protocol/plans/payload.ts'
import type { Comment } from '../../protocol/plans/replies.ts'
import { encryptComment } from '../../protocol/review/comment.ts'
import { aboutSelection, aboutVerdict, composeComment, type Subject } from '../../protocol/review/compose.ts'
import { parseDocument, type Span } from '../../protocol/review/document.ts'
import { blankSuggestion } from '../../protocol/review/suggestions.ts'
import { approveSignedIn } from './approval.ts'
import type { Machines } from './machines.ts'
import { firstRevision, secondRevision } from './made-up-plan.ts'

type PlanLinks = Record<'reviewerUrl' | 'maintainerUrl', string>

/** A Plan in its second revision, with one thread resolved, some carried over and one new. */
export async function reviewPlan(machines: Machines): Promise<PlanLinks> {
  const laptop = await machines.laptop('author')
  const file = join(laptop.folder, 'plan.md')
  await writeFile(file, firstRevision)
  const invite = await machines.onServer<{ url: string }>('invite', 'Made-up maintainer')
  await laptop.run('connect', invite.url, '--device', 'made-up-laptop')
  const { reviewerUrl, maintainerUrl } = await laptop.run<PlanLinks>('share', file, '--server', machines.url)

  const reviewer = await read(reviewerUrl)
  const retries = await reviewer.say(reviewer.words('five times, a minute apart'), 'That will not outlast an outage.')
  const asAgent = ['--agent', '--name', 'Made-up maintainer']
  await laptop.run('reply', file, retries.id, 'Agreed. The next revision backs off for a day.', ...asAgent)
  await reviewer.say(reviewer.suggestion('see and replay', 'see, filter and replay'), '')
  await reviewer.say(
    reviewer.suggestion('in one transaction', 'in **the same transaction**'),
    'So that neither is lost.',
  )
  const order = await reviewer.say(reviewer.words('claims due rows'), "Can one order's events overtake each other?")
  await laptop.run('reply', file, order.id, 'Yes, after a retry. Would a sequence number in each event do?', ...asAgent)
  const verdict = await reviewer.say(reviewer.changesRequested, 'Good shape. The retries need another look.')

  await writeFile(file, secondRevision)
  await laptop.run('push', file, '-m', 'Retries now back off for a day. Added the risks.', ...asAgent)
  await laptop.run('resolve', file, retries.id, verdict.id)
  const returning = await read(reviewerUrl)
  await returning.say(returning.words('get an event twice'), 'Tell customers before the flag goes on.')
  await approveSignedIn(machines, reviewerUrl)
  return { reviewerUrl, maintainerUrl }
}

interface Reader {
  words(quote: string): Subject
  suggestion(quote: string, replacement: string): Subject
  changesRequested: Subject
  say(subject: Subject, text: string): Promise<Comment>
}

/** Someone who has the latest revision open. */
async function read(url: string): Promise<Reader> {
  const { client, cipher } = await openLink({ send: sendDirectly }, parseLink(url))
  const { revision, payloadCiphertext } = await client.latestRevision()
  const document = parseDocument((await decryptPlan(cipher, payloadCiphertext)).body)
  const spanOf = (quote: string): Span => {
    const start = document.text.indexOf(quote)
    return { start, end: start + quote.length }
  }
  const words = (quote: string): Subject => aboutSelection(document, revision, spanOf(quote))
  return {
    words,
    suggestion: (quote, replacement) => ({
      ...words(quote),
      suggestion: { ...blankSuggestion(document, spanOf(quote)), replacement },
    }),
    changesRequested: aboutVerdict('request_changes', revision, digest(payloadCiphertext)),
    async say(subject, text) {
      const writing = { displayName: 'Made-up reviewer', text, latestRevision: revision, now: new Date() }
      return client.addComment(await encryptComment(cipher, composeComment(subject, writing)))
    },
  }
}
