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
  unique,
  uniqueIndex,
  uuid,
} from 'drizzle-orm/pg-core'
import { bytes, json, time } from './columns.ts'
import { projects } from './usage.ts'

/** One row, for all sidecars. */
export const sidecar = pgTable(
  'sidecar',
  {
    isOnly: boolean('is_only').primaryKey().default(true),
    publicKey: text('public_key').notNull(),
    seenAt: time('seen_at'),
  },
  () => [check('one_sidecar_row', sql`is_only`)],
)

/** Approved packages. One that is not approved is not stored. */
export const exporters = pgTable('exporters', {
  id: text('id').primaryKey(),
  version: text('version').notNull(),
  source: text('source').notNull(),
  digest: text('digest').notNull(),
  credentials: json<unknown>('credentials').notNull(),
  archive: bytes('archive').notNull(),
  approvedAt: time('approved_at').notNull(),
})

/** Where items go. It outlives its destination, and so do its parcels. */
export const exportTargets = pgTable(
  'export_targets',
  {
    id: serial('id').primaryKey(),
    /** See `fencedAs`. */
    endpoint: text('endpoint').notNull(),
    externalProject: text('external_project').notNull(),
  },
  (table) => [unique('one_target').on(table.endpoint, table.externalProject)],
)

const target = () =>
  integer('target_id')
    .notNull()
    .references(() => exportTargets.id)

/** Whatever changes a destination's consent or its unsent parcels locks this row first. */
export const destinations = pgTable(
  'destinations',
  {
    id: uuid('id').primaryKey(),
    name: text('name').notNull(),
    exporterId: text('exporter_id').notNull(),
    endpoint: text('endpoint').notNull(),
    targetId: target().unique('one_destination_a_target'),
    sendNames: boolean('send_names').notNull(),
    sealedCredentials: bytes('sealed_credentials'),
    savedKeys: text('saved_keys').array().notNull(),
    /** Rises with each new address, credential or resume, so that an older call's failure does not count. */
    revision: integer('revision').notNull().default(0),
    /** A `Trouble`, or null while all is well. */
    trouble: json<unknown>('trouble'),
    nextReadAt: time('next_read_at'),
    lastAttemptAt: time('last_attempt_at'),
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
    /** Null includes history. */
    since: time('since'),
    queuedThroughBlock: bigint('queued_through_block', { mode: 'number' }).notNull(),
    /** By device: the last block before a clear on that laptop. */
    voidThroughBlock: json<unknown>('void_through_block').notNull().default({}),
  },
  (table) => [primaryKey({ columns: [table.destinationId, table.projectId] })],
)

/** The outbox, and the fences. See `Parcel`. */
export const exportParcels = pgTable(
  'export_parcels',
  {
    id: bigserial('id', { mode: 'number' }).primaryKey(),
    targetId: integer('target_id').notNull(),
    projectId: uuid('project_id').notNull(),
    /** Null after a clear. */
    ledger: integer('ledger'),
    block: bigint('block', { mode: 'number' }).notNull(),
    size: smallint('size').notNull().generatedAlwaysAs(sql`cardinality(places)`),
    state: text('state').notNull(),
    code: text('code'),
    queuedAt: time('queued_at').notNull(),
    changedAt: time('changed_at').notNull(),
    dueAt: time('due_at'),
    reads: smallint('reads').notNull(),
    wasSent: boolean('was_sent').notNull(),
    isSuspect: boolean('is_suspect').notNull(),
    returnsTo: integer('returns_to'),
    names: json<unknown>('names'),
    places: smallint('places').array().notNull(),
  },
  (table) => [
    index('parcels_by_block').on(table.targetId, table.block),
    index('due_parcels')
      .on(table.targetId, table.state, table.dueAt, table.block, table.id)
      .where(sql`due_at is not null`),
    index('latest_parcels').on(table.targetId, table.changedAt).where(sql`code is not null`),
  ],
)

/** The observations of a usage block, compressed, for every target. A clear removes them with the ledger. */
export const exportPayloads = pgTable(
  'export_payloads',
  {
    ledger: integer('ledger').notNull(),
    block: bigint('block', { mode: 'number' }).notNull(),
    lines: bytes('lines').notNull(),
  },
  (table) => [primaryKey({ columns: [table.ledger, table.block] })],
)

/** One row, once the database has come from a backup. What it tells of may have been sent: see `findDoubt`. */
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

/** How far a device had sent a history before a restore, by its own word. It may name a history that is not back yet. */
export const lostLines = pgTable(
  'lost_lines',
  {
    history: text('history').notNull(),
    deviceId: uuid('device_id').notNull(),
    throughLine: integer('through_line').notNull(),
    /** The last block in which those lines have come again. */
    throughBlock: bigint('through_block', { mode: 'number' }).notNull().default(0),
  },
  (table) => [primaryKey({ columns: [table.history, table.deviceId] })],
)

/** Test connection: the server asks, and a sidecar answers. */
export const connectionTests = pgTable('connection_tests', {
  id: uuid('id').primaryKey().defaultRandom(),
  destinationId: destination(),
  isTaken: boolean('is_taken').notNull().default(false),
  result: json<unknown>('result'),
})
