// An author at the command line, reviewers as the page would act for them, and stand-in servers.
import { once } from 'node:events'
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { dirname, join } from 'node:path'
import { buffer } from 'node:stream/consumers'
import { expect } from 'vitest'
import { createCipher, randomSecret } from '../../protocol/encryption.ts'
import { digest } from '../../protocol/hashes.ts'
import { SpaceClient } from '../../protocol/plans/client.ts'
import { parseLink } from '../../protocol/plans/link.ts'
import { decryptComment, encryptComment } from '../../protocol/review/comment.ts'
import { aboutPlan, aboutSelection, aboutThread, aboutVerdict } from '../../protocol/review/compose.ts'
import { parsePlan } from '../../protocol/review/plan-document.ts'
import { capture } from '../support/captured-plan.ts'
import { atEnd } from '../support/cleanup.ts'
import { createLaptop } from '../support/processes.ts'
import { spanOf, written } from '../support/reviews.ts'

export const planText = capture.files.planBeforeShare

/** A laptop with plan.md in its working folder. */
export function author(text = planText, env = {}) {
  const laptop = createLaptop(env)
  const write = (path, content) => {
    mkdirSync(dirname(join(laptop.cwd, path)), { recursive: true })
    writeFileSync(join(laptop.cwd, path), content)
  }
  const read = (path) => readFileSync(join(laptop.cwd, path), 'utf8')
  /** The message of a command that must fail. */
  const refusal = async (...args) => {
    const { code, stdout, stderr } = await laptop.run(...args)
    expect({ code, stdout }).toEqual({ code: 1, stdout: '' })
    expect(stderr).not.toMatch(/\n\s+at /)
    return stderr
  }
  write('plan.md', text)
  return { ...laptop, write, read, refusal }
}

export async function sharedPlan(server, text = planText) {
  const ada = author(text)
  return { ada, ...(await ada.json('share', 'plan.md', '--server', server.url)) }
}

export async function reviewer(url, by) {
  const link = parseLink(url)
  const [client, cipher, authorSecret] = [new SpaceClient(fetch, link), await createCipher(link.key), randomSecret()]
  const postPayload = async (payload) =>
    decryptComment(cipher, await client.addComment({ ...(await encryptComment(cipher, payload)), authorSecret }))
  const post = async (subjectOf, text) => {
    const { revision, payloadCiphertext } = await client.latestRevision()
    const document = parsePlan((await cipher.decrypt(payloadCiphertext)).body)
    const subject = subjectOf({ revision, document, hash: digest(payloadCiphertext) })
    return postPayload(written(subject, { by, text, latestRevision: revision }))
  }
  return {
    client,
    postPayload,
    say: (text) => post(({ revision }) => aboutPlan(revision), text),
    commentOn: (words, text, { nth, ...extra } = {}) =>
      post(
        ({ revision, document }) => ({ ...aboutSelection(document, revision, spanOf(document, words, nth)), ...extra }),
        text,
      ),
    reply: (comment, text, extra) => post(() => ({ ...aboutThread(comment), ...extra }), text),
    decide: (decision, text = '') => post(({ revision, hash }) => aboutVerdict(decision, revision, hash), text),
  }
}

/** An HTTP server on loopback. `requests` holds all that it was sent. */
export async function standIn(answer) {
  const requests = []
  const server = createServer(async (incoming, response) => {
    const { method, url, headers } = incoming
    const request = { method, url, headers, body: String(await buffer(incoming)) }
    requests.push(request)
    await answer(request, response)
  }).listen(0, '127.0.0.1')
  await once(server, 'listening')
  atEnd(() => server.close().closeAllConnections())
  return { url: `http://127.0.0.1:${server.address().port}`, requests }
}

/** Passes requests on to a server. After `loseNextReply()` the next write arrives, and its reply does not. */
export async function relay(server, alter = (body) => body) {
  const replies = []
  let isLosing = false
  const proxy = await standIn(async ({ method, url, headers, body }, response) => {
    const { host, connection, 'content-length': length, ...passed } = headers
    const reply = await fetch(server.url + url, { method, headers: passed, body: alter(body) || undefined })
    replies.push(await reply.json())
    if (!isLosing || method !== 'POST') return response.writeHead(reply.status).end(JSON.stringify(replies.at(-1)))
    isLosing = false
    response.destroy()
  })
  const loseNextReply = () => {
    isLosing = true
  }
  return { ...proxy, replies, loseNextReply }
}
