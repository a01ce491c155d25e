import { sql } from 'drizzle-orm'
import {
  bigint,
  boolean,
  check,
  index,
  integer,
  pgTable,
  primaryKey,
  text,
  uniqueIndex,
  uuid,
} from 'drizzle-orm/pg-core'
import { time } from './columns.ts'
import { person } from './team.ts'

const ownedBySpace = () =>
  uuid('space_id')
    .notNull()
    .references(() => spaces.id, { onDelete: 'cascade' })

// Every write updates its space. Only the id is indexed, so that PostgreSQL need not update an index for that.
export const spaces = pgTable('spaces', {
  id: uuid('id').primaryKey(),
  planId: text('plan_id').notNull(),
  latestRevision: integer('latest_revision').notNull(),
  /** Rises with every change that a reader could see. Caches and live updates compare it. */
  version: bigint('version', { mode: 'number' }).notNull(),
  commentCount: integer('comment_count').notNull(),
  storedBytes: bigint('stored_bytes', { mode: 'number' }).notNull(),
  createdAt: time('created_at').notNull(),
  updatedAt: time('updated_at').notNull(),
  closedAt: time('closed_at'),
  /** When the server's owner froze the space. While this is set, no link can change the space, and `retainedUntil` is null. */
  frozenAt: time('frozen_at'),
  retainedUntil: time('retained_until'),
  fixedExpiresAt: time('fixed_expires_at'),
})

export const links = pgTable(
  'links',
  {
    id: uuid('id').primaryKey(),
    spaceId: ownedBySpace(),
    scope: text('scope', { enum: ['readonly', 'reviewer', 'maintainer'] }).notNull(),
    capabilityHash: text('capability_hash').notNull(),
    /** Null on the two links that the space was made with. */
    labelCiphertext: text('label_ciphertext'),
    createdAt: time('created_at').notNull(),
    revokedAt: time('revoked_at'),
  },
  (table) => [
    index('links_by_space').on(table.spaceId),
    check('known_scope', sql`scope in ('readonly', 'reviewer', 'maintainer')`),
  ],
)

export const revisions = pgTable(
  'revisions',
  {
    spaceId: ownedBySpace(),
    revision: integer('revision').notNull(),
    payloadCiphertext: text('payload_ciphertext').notNull(),
    createdAt: time('created_at').notNull(),
    /** Whose sign-in or laptop sent this revision. The person of revision 1 is the one who shared the space. */
    personId: person(),
  },
  (table) => [
    primaryKey({ columns: [table.spaceId, table.revision] }),
    index('revisions_by_person').on(table.personId).where(sql`person_id is not null`),
  ],
)

/** The encrypted images of a space. The client chooses each id, and only a revision's ciphertext says which it uses. */
export const attachments = pgTable(
  'attachments',
  {
    spaceId: ownedBySpace(),
    id: text('id').notNull(),
    ciphertext: text('ciphertext').notNull(),
  },
  (table) => [primaryKey({ columns: [table.spaceId, table.id] })],
)

export const comments = pgTable(
  'comments',
  {
    id: uuid('id').primaryKey(),
    spaceId: ownedBySpace(),
    revision: integer('revision').notNull(),
    /** Null once deleted. The row stays so that open pages learn of it and a late retry does not bring it back. */
    ciphertext: text('ciphertext'),
    resolved: boolean('resolved').notNull(),
    linkId: uuid('link_id'),
    /** The hash of the author's secret. */
    authorId: text('author_id'),
    requestId: uuid('request_id'),
    /** The space's version when this comment last changed. */
    version: bigint('version', { mode: 'number' }).notNull(),
    createdAt: time('created_at').notNull(),
    updatedAt: time('updated_at').notNull(),
    editedAt: time('edited_at'),
    /** The first comment of this one's thread, as its author names it. */
    replyTo: uuid('reply_to'),
    /** Whether this reply has no words of its own, and only says that its thread is still open. */
    isReminder: boolean('is_reminder').notNull().default(false),
    /** Set on a verdict: the revision that it judges. Which way it goes is in the ciphertext. */
    verdictOn: integer('verdict_on'),
    /** Who was signed in when this was posted, and their name at that time. */
    personId: uuid('person_id'),
    personName: text('person_name'),
    /** Set while this is its person's verdict. A request for changes keeps it even when its ciphertext is deleted. */
    standing: text('standing', { enum: ['approve', 'request_changes'] }),
  },
  (table) => [
    index('comments_by_change').on(table.spaceId, table.version),
    uniqueIndex('comments_by_request').on(table.spaceId, table.requestId).where(sql`request_id is not null`),
    uniqueIndex('one_standing_verdict').on(table.spaceId, table.personId).where(sql`standing is not null`),
  ],
)

/** An Idempotency-Key of a create request. It outlives its space, so that a late retry cannot make another. */
export const shareAttempts = pgTable('share_attempts', {
  id: uuid('id').primaryKey(),
  spaceId: uuid('space_id')
    .unique()
    .references(() => spaces.id, { onDelete: 'set null' }),
})

/** One row: the bytes that all spaces and share attempts take together. */
export const planStorage = pgTable(
  'plan_storage',
  {
    onlyRow: boolean('only_row').primaryKey().default(true),
    bytes: bigint('bytes', { mode: 'number' }).notNull(),
  },
  () => [check('one_row', sql`only_row`)],
)
