import { createParser } from 'eventsource-parser'
import * as v from 'valibot'
import { type ErrorCode, errorStatuses, Failure, Refusal } from '../errors.ts'
import type { PlanLink } from './link.ts'
import * as replies from './replies.ts'
import type { CommentEdit, NewAttachment, NewComment, NewLink, NewRevision, NewSpace } from './requests.ts'

/** The highest version that a space can have, and that `since` may name. */
const highestVersion = 10 ** 15 - 1

/** The part of a `Response` that clients use. */
export type Reply = Pick<Response, 'ok' | 'status' | 'body' | 'json'> & { headers: Pick<Headers, 'get'> }

/** Sends a request. It throws a Failure with the code `unreachable` when no reply comes. */
export type Transport = (url: string, init: RequestInit) => Promise<Reply>

/** How long a transport waits for a reply to begin: 30 s, and the time that the body takes on a poor mobile link. */
export function patienceMs(body: RequestInit['body']): number {
  const uploadBytesPerMs = 20
  return 30_000 + ((body ?? '') as string | Uint8Array).length / uploadBytesPerMs
}

export async function createSpace(
  send: Transport,
  server: string,
  requestId: string,
  request: NewSpace,
  deviceToken?: string,
): Promise<replies.Space> {
  const headers = { 'idempotency-key': requestId, ...(deviceToken && { authorization: `Bearer ${deviceToken}` }) }
  const response = await send(`${server}/api/spaces/replay`, requestInit(headers, request))
  return readReply(server, response, replies.Space)
}

/** The routes of one space, as one link may call them. */
export class SpaceClient {
  readonly #send: Transport
  readonly #link: PlanLink

  constructor(send: Transport, link: PlanLink) {
    this.#send = send
    this.#link = link
  }

  get key(): string {
    return this.#link.key
  }

  space(): Promise<replies.Space> {
    return this.#call('', replies.Space)
  }

  changes(since: number): Promise<replies.Changes> {
    return this.#call(`/changes?since=${since}`, replies.Changes)
  }

  /** The links of the space, and which of them is this one. */
  links(): Promise<Pick<replies.Changes, 'linkId' | 'links'>> {
    // No comment can have changed after the highest version, so the reply holds none.
    return this.changes(highestVersion)
  }

  async revision(number: number): Promise<replies.Revision> {
    return (await this.#call(`/revisions/${number}`, replies.RevisionReply)).revision
  }

  async latestRevision(): Promise<replies.Revision> {
    return (await this.#call('/latest', replies.RevisionReply)).revision
  }

  async addRevision(request: NewRevision): Promise<replies.Revision> {
    return (await this.#call('/revisions', replies.RevisionReply, request)).revision
  }

  async attachmentIds(): Promise<string[]> {
    return (await this.#call('/attachments', replies.AttachmentIds)).ids
  }

  async attachment(id: string): Promise<string> {
    return (await this.#call(`/attachments/${id}`, replies.AttachmentReply)).ciphertext
  }

  async addAttachment(request: NewAttachment): Promise<void> {
    await this.#call('/attachments', replies.StoredReply, request)
  }

  async comments(revision: number): Promise<replies.Comment[]> {
    return (await this.#call(`/revisions/${revision}/comments`, replies.CommentsReply)).comments
  }

  /** Without a revision, it goes on the latest, by a route that RunWield's own server lacks. */
  async addComment(request: NewComment, revision?: number): Promise<replies.Comment> {
    const path = revision ? `/revisions/${revision}/comments` : '/comments'
    return (await this.#call(path, replies.CommentReply, request)).comment
  }

  async setCommentState(id: string, action: 'resolve' | 'reopen'): Promise<void> {
    await this.#call(`/comments/${encodeURIComponent(id)}/state`, replies.CommentReply, { action })
  }

  async editComment(id: string, request: CommentEdit): Promise<void> {
    await this.#call(`/comments/${encodeURIComponent(id)}/edit`, replies.CommentReply, request)
  }

  async deleteComment(id: string, authorSecret?: string): Promise<void> {
    await this.#call(`/comments/${encodeURIComponent(id)}/delete`, replies.DeletedReply, { authorSecret })
  }

  async withdrawVerdict(): Promise<void> {
    await this.#call('/verdict/withdraw', replies.WithdrawnReply, {})
  }

  async addLink(request: NewLink): Promise<replies.Link> {
    return (await this.#call('/links', replies.LinkReply, request)).link
  }

  async revokeLink(id: string): Promise<void> {
    await this.#call(`/links/${encodeURIComponent(id)}/revoke`, replies.LinkReply, {})
  }

  close(): Promise<replies.SpaceSummary> {
    return this.#call('/lifecycle', replies.SpaceSummary, { action: 'close' })
  }

  reopen(): Promise<replies.SpaceSummary> {
    return this.#call('/reopen', replies.SpaceSummary, {})
  }

  async delete(): Promise<void> {
    await this.#call('/lifecycle', replies.DeletedReply, { action: 'delete' })
  }

  /** Calls back with the space's version, at once and after each change, until the stream ends or goes silent. */
  async watch(onVersion: (version: number) => void, signal: AbortSignal): Promise<void> {
    const response = await this.#request('/events', undefined, signal)
    if (!response.ok || !response.body) throw await failureOf(this.#link.server, response)
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader()
    const parser = createParser({ onEvent: ({ data }) => onVersion(Number(data)) })
    for (;;) {
      const silence = setTimeout(() => reader.cancel().catch(() => {}), heartbeatMs * 2.5)
      const { done, value } = await reader.read().finally(() => clearTimeout(silence))
      if (done) return
      parser.feed(value)
    }
  }

  async #call<T>(path: string, schema: v.GenericSchema<unknown, T>, body?: object): Promise<T> {
    return readReply(this.#link.server, await this.#request(path, body), schema).catch((error) => {
      // The server cannot tell a Session from a Plan, so its messages call every space a Plan.
      if (this.#link.isSession && error instanceof Refusal)
        error.message = error.message.replace(/\bPlan\b/g, 'Session')
      throw error
    })
  }

  #request(path: string, body?: object, signal?: AbortSignal): Promise<Reply> {
    const { server, spaceId, capability } = this.#link
    const init = requestInit({ authorization: `Bearer ${capability}` }, body)
    return this.#send(`${server}/api/spaces/${spaceId}${path}`, { ...init, signal })
  }
}

/** How often an event stream repeats the version when nothing happens. Stock nginx drops one that is silent for 60 s. */
export const heartbeatMs = 15_000

export function requestInit(headers: Record<string, string>, body?: object): RequestInit {
  if (!body) return { headers }
  return { method: 'POST', headers: { ...headers, 'content-type': 'application/json' }, body: JSON.stringify(body) }
}

export async function readReply<T>(server: string, response: Reply, schema: v.GenericSchema<unknown, T>): Promise<T> {
  if (!response.ok) throw await failureOf(server, response)
  const reply = v.safeParse(schema, await jsonOf(server, response))
  if (!reply.success) throw notAPlanServer(server, response)
  return reply.output
}

async function failureOf(server: string, response: Reply): Promise<Failure> {
  const { status } = response
  const retryAfterSeconds = Number(response.headers.get('retry-after')) || undefined
  const refusal = (code: ErrorCode, message: string): Refusal => new Refusal(code, message, retryAfterSeconds)
  const reply = v.safeParse(replies.ErrorReply, await jsonOf(server, response))
  if (reply.success && Object.hasOwn(errorStatuses, reply.output.error)) {
    return refusal(reply.output.error as ErrorCode, reply.output.message)
  }
  const proxy = `A proxy in front of ${server}`
  if (status === 408) return refusal('request_timeout', `${proxy} gave up waiting for the request. Try again.`)
  if (status === 413) return refusal('request_too_large', `${proxy} refused this much. Raise its body limit.`)
  if (status === 429) return refusal('rate_limited', `${proxy} takes no more requests now. Try again shortly.`)
  // A file server answers a POST with 501, which is no outage.
  if (status >= 500 && status !== 501) {
    return refusal('unavailable', `${server} is down or restarting (HTTP ${status}). Try again shortly.`)
  }
  return notAPlanServer(server, response)
}

async function jsonOf(server: string, response: Reply): Promise<unknown> {
  try {
    return await response.json()
  } catch (error) {
    if (error instanceof SyntaxError) return undefined
    throw new Failure('unreachable', `The reply from ${server} broke off. Try again.`)
  }
}

function notAPlanServer(server: string, { status, headers }: Reply): Failure {
  const location = headers.get('location')
  const answer = location ? `a redirect to ${location}` : `HTTP ${status} and no Plan API reply`
  return new Failure('not_a_plan_server', `${server} is not a Plan Server: it answered with ${answer}. Check the URL.`)
}
