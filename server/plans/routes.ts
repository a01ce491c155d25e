import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response'
import pLimit from 'p-limit'
import * as v from 'valibot'
import { Refusal } from '../../protocol/errors.ts'
import { Announcement, ChannelChoice } from '../../protocol/plans/announcement.ts'
import { OverviewReply } from '../../protocol/plans/overview.ts'
import * as replies from '../../protocol/plans/replies.ts'
import * as requests from '../../protocol/plans/requests.ts'
import type { Context } from '../context.ts'
import { jsonReply } from '../http/replies.ts'
import type { HttpContext, Route } from '../http/route.ts'
import { budgeted } from '../http/unsent-replies.ts'
import type { Access, CheckClaim } from './access.ts'
import { createCommentAdder } from './add-comments.ts'
import { chooseChannel, describeAnnouncement } from './announcement.ts'
import { addAttachment } from './attachments.ts'
import { deleteComment, editComment, setResolved } from './change-comment.ts'
import { createSpace, limitsOfNewSpace } from './create-space.ts'
import { checkCreation, createWriteCounter, readPlanBody } from './guard.ts'
import { deleteSpace, setClosed } from './lifecycle.ts'
import { addLink, revokeLink } from './links.ts'
import { overviewOf } from './overview.ts'
import { SpaceReader } from './reader.ts'
import { addRevision } from './revisions.ts'
import { spaceRoutes } from './space-route.ts'
import { withdrawVerdict } from './standing-verdicts.ts'
import type { Visitors } from './visitors.ts'
import type { Watchers } from './watchers.ts'

export function planRoutes(context: Context, checkClaim: CheckClaim, watchers: Watchers, visitors: Visitors): Route[] {
  const countWrite = createWriteCounter(context)
  const spaceRoute = spaceRoutes(context, checkClaim, countWrite, visitors)
  const senderId = async (c: HttpContext): Promise<string | null> => (await visitors.sender(c))?.id ?? null
  const reader = new SpaceReader(context)
  const addComment = createCommentAdder(context)
  // An overview can be large, so only one is built at a time.
  const inTurn = pLimit(1)
  const read = { method: 'GET', scope: 'readonly', status: 200 } as const
  const review = { method: 'POST', scope: 'reviewer', status: 200 } as const
  const maintain = { method: 'POST', scope: 'maintainer', status: 200 } as const
  const create = { method: 'POST', body: requests.NewSpace, status: 201, reply: replies.Space } as const
  const handleCreation = async (c: HttpContext, keyIn?: typeof idempotencyKeyIn): Promise<Response> => {
    const { incoming } = c.env
    countWrite(incoming)
    await checkCreation(context, incoming)
    const requestId = keyIn?.(c)
    const request = await readPlanBody(context, incoming, create.body)
    return jsonReply(201, await createSpace(context, request, await senderId(c), requestId))
  }
  const commentRoute = (path: string, summary: string): Route =>
    spaceRoute({
      ...review,
      path,
      summary,
      body: requests.NewComment,
      checksAccessItself: true,
      status: 201,
      reply: replies.CommentReply,
      answer: async ({ c, access, revision, body }) => ({
        comment: await addComment({ access, revision, request: body, person: await visitors.signedIn(c) }),
      }),
    })

  return [
    // The routes that wld and its review page call.
    { ...create, path: '/api/spaces', summary: 'Create a space', handle: (c) => handleCreation(c) },
    {
      ...create,
      path: '/api/spaces/replay',
      summary: 'Create a space once, however often the request is sent',
      parameters: [{ name: 'Idempotency-Key', in: 'header', required: true, description: 'A lower-case UUID v4' }],
      handle: (c) => handleCreation(c, idempotencyKeyIn),
    },
    spaceRoute({
      ...read,
      path: '',
      summary: 'Get a space',
      reply: replies.Space,
      answer: ({ access }) => reader.space(access),
    }),
    spaceRoute({
      ...read,
      path: '/revisions/:revision',
      summary: 'Get a revision',
      reply: replies.RevisionReply,
      answer: ({ access, revision }) => reader.revision(access, revision),
    }),
    spaceRoute({
      ...maintain,
      path: '/revisions',
      summary: 'Add a revision',
      body: requests.NewRevision,
      status: 201,
      reply: replies.RevisionReply,
      answer: async ({ c, access, body }) => ({
        revision: await addRevision(context, access, body, await senderId(c)),
      }),
    }),
    spaceRoute({
      ...read,
      path: '/revisions/:revision/comments',
      summary: 'List the comments of a revision, and the earlier ones that they reply to',
      reply: replies.CommentsReply,
      answer: ({ access, revision }) => reader.comments(access, revision),
    }),
    commentRoute('/revisions/:revision/comments', 'Add a comment to a revision'),
    spaceRoute({
      ...review,
      path: '/comments/:id/state',
      summary: 'Resolve or reopen a comment',
      body: requests.CommentState,
      reply: replies.CommentReply,
      answer: async ({ c, access, body }) => ({
        comment: await setResolved(context, access, idIn(c), body.action === 'resolve'),
      }),
    }),
    spaceRoute({
      ...maintain,
      path: '/lifecycle',
      summary: 'Close or delete a space',
      body: requests.Lifecycle,
      reply: v.union([replies.SpaceSummary, replies.DeletedReply]),
      answer: ({ access, body }) =>
        body.action === 'close' ? setClosed(context, access, true) : deleteSpace(context, access),
    }),

    // The routes that Planhouse adds.
    {
      method: 'GET',
      path: '/api/limits',
      summary: 'How much a new space may hold',
      status: 200,
      reply: replies.SpaceLimits,
      handle: async () => jsonReply(200, await limitsOfNewSpace(context)),
    },
    {
      method: 'GET',
      path: '/api/visitor',
      summary: 'Who is signed in',
      status: 200,
      reply: replies.Visitor,
      handle: async (c) =>
        jsonReply(200, { person: await visitors.signedIn(c), hasProvider: Boolean(context.policy().oidcIssuer) }),
    },
    {
      method: 'POST',
      path: '/api/overview',
      summary: 'Get the state of many spaces, each by its own capability',
      body: requests.OverviewRequest,
      status: 200,
      reply: OverviewReply,
      async handle(c) {
        const { incoming, outgoing } = c.env
        const isAdmitted = async (access: Access): Promise<boolean> =>
          !visitors.needsSignIn(access) || visitors.isOnTeam(c)
        const request = await readPlanBody(context, incoming, requests.OverviewRequest)
        return inTurn(async () =>
          jsonReply(200, budgeted(outgoing, { spaces: await overviewOf(context, checkClaim, isAdmitted, request) })),
        )
      },
    },
    spaceRoute({
      ...read,
      path: '/latest',
      summary: 'Get the latest revision',
      reply: replies.RevisionReply,
      answer: ({ access }) => reader.revision(access, access.latestRevision),
    }),
    spaceRoute({
      ...read,
      path: '/changes',
      summary: 'Get the space, its links, and the comments of all revisions that changed after a version',
      parameters: [{ name: 'since', in: 'query', required: false, description: 'The version of an earlier reply' }],
      reply: replies.Changes,
      answer: ({ c, access }) => reader.changes(access, sinceIn(c)),
    }),
    spaceRoute({
      ...read,
      path: '/events',
      summary: 'Follow the version of a space',
      reply: 'text/event-stream',
      async answer({ c, access }) {
        if (c.env.incoming.method === 'HEAD') throw new Refusal('not_found', 'An event stream takes GET.')
        await watchers.add(access, c.env.outgoing, () => visitors.admit(c, access))
        return RESPONSE_ALREADY_SENT
      },
    }),
    commentRoute('/comments', 'Add a comment to whichever revision is the latest'),
    spaceRoute({
      ...review,
      path: '/comments/:id/edit',
      summary: 'Replace a comment, as its author',
      body: requests.CommentEdit,
      reply: replies.CommentReply,
      answer: async ({ c, access, body }) => ({
        comment: await editComment(context, access, idIn(c), { ...body, person: await visitors.signedIn(c) }),
      }),
    }),
    spaceRoute({
      ...review,
      path: '/comments/:id/delete',
      summary: 'Delete a comment, as its author or a maintainer',
      body: requests.CommentRemoval,
      reply: replies.DeletedReply,
      async answer({ c, access, body }) {
        await deleteComment(context, access, idIn(c), { ...body, person: await visitors.signedIn(c) })
        return { deleted: true }
      },
    }),
    spaceRoute({
      ...review,
      path: '/verdict/withdraw',
      summary: 'Withdraw the verdict of the person who is signed in',
      reply: replies.WithdrawnReply,
      async answer({ c, access }) {
        await withdrawVerdict(context, access, await visitors.signedIn(c))
        return { withdrawn: true }
      },
    }),
    spaceRoute({
      ...read,
      path: '/attachments',
      summary: 'List the ids of the attachments',
      reply: replies.AttachmentIds,
      answer: ({ access }) => reader.attachmentIds(access),
    }),
    spaceRoute({
      ...read,
      path: '/attachments/:id',
      summary: 'Get an attachment',
      reply: replies.AttachmentReply,
      answer: ({ c, access }) => reader.attachment(access, c.req.param('id') ?? ''),
    }),
    spaceRoute({
      ...maintain,
      path: '/attachments',
      summary: 'Store an attachment, unless the space has one with its id',
      body: requests.NewAttachment,
      status: 201,
      reply: replies.StoredReply,
      async answer({ access, body }) {
        await addAttachment(context, access, body)
        return { stored: true }
      },
    }),
    spaceRoute({
      ...maintain,
      path: '/links',
      summary: 'Add a labelled link',
      body: requests.NewLink,
      status: 201,
      reply: replies.LinkReply,
      answer: async ({ access, body }) => ({ link: await addLink(context, access, body) }),
    }),
    spaceRoute({
      ...maintain,
      path: '/links/:id/revoke',
      summary: 'Revoke a link',
      reply: replies.LinkReply,
      answer: async ({ c, access }) => ({ link: await revokeLink(context, access, idIn(c)) }),
    }),
    spaceRoute({
      ...maintain,
      method: 'GET',
      path: '/announcement',
      summary: "Get the channel that is told of a Plan's changes, as a member of the team",
      needsMember: true,
      reply: Announcement,
      answer: ({ access }) => describeAnnouncement(context, access),
    }),
    spaceRoute({
      ...maintain,
      path: '/announcement',
      summary: 'Choose that channel, or none',
      needsMember: true,
      body: ChannelChoice,
      reply: Announcement,
      async answer({ c, access, body }) {
        await chooseChannel(context, access, await visitors.member(c), body)
        return describeAnnouncement(context, access)
      },
    }),
    spaceRoute({
      ...maintain,
      path: '/reopen',
      summary: 'Reopen a closed space',
      reply: replies.SpaceSummary,
      answer: ({ access }) => setClosed(context, access, false),
    }),
  ]
}

const uuidV4 = /^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$/

function idempotencyKeyIn(c: HttpContext): string {
  const key = c.req.header('idempotency-key') ?? ''
  if (uuidV4.test(key)) return key
  throw new Refusal('invalid_share_request_id', 'The Idempotency-Key header must be a lower-case UUID v4.')
}

function idIn(c: HttpContext): string {
  return c.req.param('id')?.toLowerCase() ?? ''
}

function sinceIn(c: HttpContext): number {
  const since = c.req.query('since') ?? '0'
  if (/^\d{1,15}$/.test(since)) return Number(since)
  throw new Refusal('bad_request', '"since" must be the version of an earlier reply.')
}
