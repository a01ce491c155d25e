import { sql } from 'drizzle-orm'
import {
  bigint,
  bigserial,
  boolean,
  check,
  index,
  integer,
  pgTable,
  primaryKey,
  serial,
  smallint,
  text,
  uniqueIndex,
  uuid,
} from 'drizzle-orm/pg-core'
import type { ExporterHints, TestResult } from '../../protocol/exporters/console.ts'
import type { CredentialField } from '../../protocol/exporters/contract.ts'
import type { Backoff, ClearedBlocks, Costs, ItemState, Names } from '../../protocol/exporters/outbox.ts'
import { bytes, json, time } from './columns.ts'
import { projects } from './usage.ts'

/** All sidecars share this one row. */
export const sidecar = pgTable(
  'sidecar',
  {
    isOnly: boolean('is_only').primaryKey().default(true),
    publicKey: text('public_key').notNull(),
    seenAt: time('seen_at'),
  },
  () => [check('one_sidecar_row', sql`is_only`)],
)

/** The approved packages. A package that is not approved is not stored. */
export const exporters = pgTable('exporters', {
  id: text('id').primaryKey(),
  version: text('version').notNull(),
  source: text('source').notNull(),
  digest: text('digest').notNull(),
  credentials: json<CredentialField[]>('credentials').notNull(),
  hints: json<ExporterHints>('hints').notNull().default({}),
  /** Null until a sidecar has loaded the package and seen its exports. */
  canReadBack: boolean('can_read_back'),
  archive: bytes('archive').notNull(),
  approvedAt: time('approved_at').notNull(),
})

/**
 * A target is one place that receives items. It has several addresses if it has moved, and it outlives its destination,
 * so that what was sent there is not sent again.
 */
export const exportAddresses = pgTable(
  'export_addresses',
  {
    targetId: serial('target_id'),
    /** As `canonicalEndpoint` spells it. */
    endpoint: text('endpoint').notNull(),
    externalProject: text('external_project').notNull(),
  },
  (table) => [primaryKey({ name: 'one_address', columns: [table.endpoint, table.externalProject] })],
)

/** Whatever changes a destination's consent or its outbox locks this row first. */
export const destinations = pgTable(
  'destinations',
  {
    id: uuid('id').primaryKey(),
    name: text('name').notNull(),
    exporterId: text('exporter_id').notNull(),
    endpoint: text('endpoint').notNull(),
    externalProject: text('external_project').notNull(),
    targetId: integer('target_id').notNull().unique('one_destination_a_target'),
    sendNames: boolean('send_names').notNull(),
    sealedCredentials: bytes('sealed_credentials'),
    savedKeys: text('saved_keys').array().notNull(),
    /** This rises with each new address, credential or resume, so that an older call's failure does not count. */
    revision: integer('revision').notNull().default(0),
    /** Null while sending works. */
    backoff: json<Backoff>('backoff'),
    nextReadAt: time('next_read_at'),
    /** The code of the last read-back's failure, or null if it worked. */
    readProblem: text('read_problem'),
    lastAttemptAt: time('last_attempt_at'),
    /** The owner has chosen to leave as they are the items that went wrong up to this time. */
    dismissedAt: time('dismissed_at'),
  },
  () => [uniqueIndex('destinations_by_name').on(sql`lower(name)`)],
)

const destination = () =>
  uuid('destination_id')
    .notNull()
    .references(() => destinations.id, { onDelete: 'cascade' })

export const exportApprovals = pgTable(
  'export_approvals',
  {
    destinationId: destination(),
    projectId: uuid('project_id')
      .notNull()
      .references(() => projects.id),
    /** Rows from before this time are not exported. It is null if the history is included. */
    since: time('since'),
    queuedThroughBlock: bigint('queued_through_block', { mode: 'number' }).notNull(),
    clearedBlocks: json<ClearedBlocks>('cleared_blocks').notNull().default({}),
  },
  (table) => [primaryKey({ columns: [table.destinationId, table.projectId] })],
)

/**
 * An entry of the outbox is the items of one usage block that share a state at one target, so a send of thousands
 * changes few rows. An entry that may have been sent stays, which keeps its items from being queued again.
 */
export const exportOutbox = pgTable(
  'export_outbox',
  {
    id: bigserial('id', { mode: 'number' }).primaryKey(),
    targetId: integer('target_id').notNull(),
    projectId: uuid('project_id').notNull(),
    generation: integer('generation').notNull(),
    block: bigint('block', { mode: 'number' }).notNull(),
    /** The items, as indexes into the block's rows. */
    places: smallint('places').array().notNull(),
    size: smallint('size').notNull().generatedAlwaysAs(sql`cardinality(places)`),
    state: text('state').$type<ItemState>().notNull(),
    code: text('code'),
    queuedAt: time('queued_at').notNull(),
    changedAt: time('changed_at').notNull(),
    /** When the sidecar next acts on the entry: it sends it, reads it back, or gives up on its call. */
    dueAt: time('due_at'),
    /** How many read-backs have found nothing. */
    reads: smallint('reads').notNull(),
    /** Whether an earlier call may have stored the items. */
    wasSent: boolean('was_sent').notNull(),
    /** Whether the entry is half of a batch that was refused, and so is sent by itself. */
    isSuspect: boolean('is_suspect').notNull(),
    /** Whether consent has ended during the entry's call. */
    isWithdrawn: boolean('is_withdrawn').notNull().default(false),
    /** Whether its history was cleared on the laptop, so that it may not be resent. */
    isCleared: boolean('is_cleared').notNull().default(false),
    /** The names that the items were sent with, for a read-back to compare. */
    names: json<Names>('names'),
    /** The costs that the items were sent with, likewise. */
    costs: json<Costs>('costs'),
  },
  (table) => [
    index('outbox_by_block').on(table.targetId, table.block),
    index('outbox_due')
      .on(table.targetId, table.state, table.dueAt, table.block, table.id)
      .where(sql`due_at is not null`),
    index('outbox_latest').on(table.targetId, table.changedAt).where(sql`code is not null`),
  ],
)

/** The compressed observations of a usage block, which all targets share. They go once its items are settled. */
export const exportPayloads = pgTable(
  'export_payloads',
  {
    generation: integer('generation').notNull(),
    block: bigint('block', { mode: 'number' }).notNull(),
    lines: bytes('lines').notNull(),
  },
  (table) => [primaryKey({ columns: [table.generation, table.block] })],
)

/** This table has one row once the database has been restored from a backup. See `findMaybeSent`. */
export const lastRestore = pgTable(
  'last_restore',
  {
    isOnly: boolean('is_only').primaryKey().default(true),
    restoredAt: time('restored_at').notNull(),
    /** The last block that the backup can hold. */
    throughBlock: bigint('through_block', { mode: 'number' }).notNull(),
  },
  () => [check('one_restore_row', sql`is_only`)],
)

/** For Test connection, the server adds a row here and a sidecar fills in the result. */
export const connectionTests = pgTable('connection_tests', {
  id: uuid('id').primaryKey().defaultRandom(),
  destinationId: destination(),
  isTaken: boolean('is_taken').notNull().default(false),
  result: json<TestResult>('result'),
})
