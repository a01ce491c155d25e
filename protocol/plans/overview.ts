// Asks a server about many spaces at once, for the lists of a laptop and of a browser.
import * as v from 'valibot'
import { readReply, requestInit, type Transport } from './client.ts'
import { Comment, Link, Revision, Space } from './replies.ts'
import type { OverviewRequest } from './requests.ts'
import { maxOverviewSpaces } from './storage.ts'

/** `refused` stands for a wrong or revoked capability. A `deferred` space did not fit, and must be asked for again. */
const Overview = v.variant('state', [
  v.object({ state: v.picklist(['unchanged', 'gone', 'refused', 'sign_in_required']) }),
  v.object({ state: v.literal('deferred') }),
  v.object({
    state: v.literal('changed'),
    version: v.number(),
    space: Space,
    links: v.array(Link),
    comments: v.array(Comment),
    revision: v.optional(Revision),
  }),
])
export type Overview = v.InferOutput<typeof Overview>

export const OverviewReply = v.object({ spaces: v.array(Overview) })
type OverviewReply = v.InferOutput<typeof OverviewReply>

export type Answered = Exclude<Overview, { state: 'deferred' }>

/** Answers in the order of `spaces`. It takes one request, unless there are too many or their changes are too large. */
export async function fetchOverviews(
  send: Transport,
  server: string,
  { spaces, withRevisions }: OverviewRequest,
): Promise<Answered[]> {
  const answers: Answered[] = []
  const waiting = [...spaces.keys()]
  while (waiting.length > 0) {
    const asked = waiting.splice(0, maxOverviewSpaces)
    const request = { spaces: asked.map((index) => spaces[index]), withRevisions }
    const response = await send(`${server}/api/overview`, requestInit({}, request))
    const isProgress = ({ spaces }: OverviewReply): boolean =>
      spaces.length === asked.length && spaces.some(({ state }) => state !== 'deferred')
    const reply = await readReply(server, response, v.pipe(OverviewReply, v.check(isProgress)))
    reply.spaces.forEach((answer, position) => {
      const index = asked[position] ?? 0
      if (answer.state === 'deferred') waiting.push(index)
      else answers[index] = answer
    })
  }
  return answers
}
