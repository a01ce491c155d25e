import { sql } from 'drizzle-orm'
import { bigint, boolean, integer, pgTable, primaryKey, serial, text, uuid } from 'drizzle-orm/pg-core'
import type { JournalState } from '../../protocol/usage/uploads.ts'
import { time } from './columns.ts'
import { device, person } from './team.ts'

export const projects = pgTable('projects', {
  id: uuid('id').primaryKey().defaultRandom(),
  personId: person().notNull(),
  name: text('name').notNull(),
  /** An owner chose the name, so the laptop's no longer counts. */
  isRenamed: boolean('is_renamed').notNull().default(false),
  /** A report still finds it by these names, so that an address which was sent before a rename keeps working. */
  formerNames: text('former_names').array().notNull().default(sql`'{}'`),
  /** The program that wrote its rows. */
  source: text('source').notNull().default('wld'),
  createdAt: time('created_at').notNull(),
  clearedAt: time('cleared_at'),
  /** The key of its rows and sums. A clear takes a new one, which hides all of them in one write. */
  generation: serial('generation'),
  rows: bigint('rows', { mode: 'number' }).notNull().default(0),
  damagedLines: bigint('damaged_lines', { mode: 'number' }).notNull().default(0),
  recordedFrom: time('recorded_from'),
  recordedThrough: time('recorded_through'),
  /** The version of the rules and prices by which its sums, and the four columns above, were made. */
  sumsVersion: text('sums_version'),
  /** The id of the last block whose rows are in the sums. */
  summedThroughBlock: bigint('summed_through_block', { mode: 'number' }).notNull().default(0),
})

const project = () => uuid('project_id').references(() => projects.id)

/** Which Projects hold rows of a journal's history. Each person who has added rows to it has one of their own. */
export const histories = pgTable(
  'histories',
  {
    /** The hash of the journal's first row. */
    hash: text('hash').notNull(),
    projectId: project().notNull(),
  },
  (table) => [primaryKey({ columns: [table.hash, table.projectId] })],
)

/** How far each device has sent a history. A collector that is further on knows that rows were lost. */
export const historyCursors = pgTable(
  'history_cursors',
  {
    history: text('history').notNull(),
    deviceId: device(),
    throughLine: integer('through_line').notNull(),
    /** The furthest line that the device has said it sent, when the server had fewer. */
    claimedLine: integer('claimed_line').notNull().default(0),
    /** The Project's last block when the device last uploaded this history. */
    lastBlock: bigint('last_block', { mode: 'number' }).notNull().default(0),
  },
  (table) => [primaryKey({ columns: [table.history, table.deviceId] })],
)

/** A folder on a device, as last reported. */
export const journals = pgTable(
  'journals',
  {
    deviceId: device(),
    folder: text('folder').notNull(),
    /** A Project of the device's own person. It is null until the journal has had a row that was new to the team. */
    projectId: project(),
    name: text('name').notNull(),
    isSelected: boolean('is_selected').notNull().default(true),
    state: text('state').$type<JournalState>().notNull().default('readable'),
    tornTail: boolean('torn_tail').notNull().default(false),
    recording: boolean('recording'),
    reportedAt: time('reported_at').notNull(),
    /** The server's time when the collector last reported that it had sent the whole journal. */
    readToEndAt: time('read_to_end_at'),
    /** How far the laptop's clock was ahead of the server's at the last upload. It is negative for a slow clock. */
    clockAheadMs: bigint('clock_ahead_ms', { mode: 'number' }).notNull().default(0),
    exportedByWld: boolean('exported_by_wld').notNull().default(false),
    source: text('source').notNull().default('wld'),
  },
  (table) => [primaryKey({ columns: [table.deviceId, table.folder] })],
)

/** The identity of every row ever taken, across the team. It outlives a clear, so that no row comes back. */
export const usageKeys = pgTable(
  'usage_keys',
  {
    /** A hash of the checkout or history. It keeps an upload's random ids within a small part of the index. */
    scope: bigint('scope', { mode: 'bigint' }).notNull(),
    id: uuid('id').notNull(),
  },
  (table) => [primaryKey({ columns: [table.scope, table.id] })],
)

/** Which block holds each revision of a transcript's row. Like `usage_keys`, it spans the team and outlives a clear. */
export const usageRevisions = pgTable(
  'usage_revisions',
  {
    block: bigint('block', { mode: 'number' }).notNull(),
    eventId: uuid('event_id').notNull(),
    /** It counts from 0. */
    revision: integer('revision').notNull(),
    generation: integer('generation').notNull(),
  },
  (table) => [primaryKey({ columns: [table.eventId, table.revision] })],
)
