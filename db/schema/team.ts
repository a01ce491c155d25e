import { sql } from 'drizzle-orm'
import { boolean, check, integer, pgTable, primaryKey, text, uniqueIndex, uuid } from 'drizzle-orm/pg-core'
import { bytes, time } from './columns.ts'

/** Made once, by a migration, so that replicas agree. */
export const keys = pgTable('keys', {
  name: text('name').primaryKey(),
  secret: bytes('secret').notNull(),
})

export const people = pgTable(
  'people',
  {
    id: uuid('id').primaryKey().defaultRandom(),
    name: text('name').notNull(),
    createdAt: time('created_at').notNull(),
    /** The row stays, for the history that is kept. */
    removedAt: time('removed_at'),
  },
  () => [uniqueIndex('people_by_name').on(sql`lower(name)`).where(sql`removed_at is null`)],
)

export const person = (name = 'person_id') => uuid(name).references(() => people.id)

export const devices = pgTable(
  'devices',
  {
    id: uuid('id').primaryKey().defaultRandom(),
    personId: person().notNull(),
    name: text('name').notNull(),
    /** The server's own machine, which needs no invite. */
    isLocal: boolean('is_local').notNull(),
    connectedAt: time('connected_at').notNull(),
    lastSeenAt: time('last_seen_at').notNull(),
    revokedAt: time('revoked_at'),
    /** A restore brought it back, and may have undone its revocation. It is let in once the owner confirms it. */
    isWaiting: boolean('is_waiting').notNull().default(false),
    lastRowAt: time('last_row_at'),
    collectorVersion: text('collector_version'),
    unselectedProjects: integer('unselected_projects'),
  },
  (table) => [uniqueIndex('one_local_device').on(table.isLocal).where(sql`is_local and revoked_at is null`)],
)

export const device = () =>
  uuid('device_id')
    .notNull()
    .references(() => devices.id)

/** Where devices have lately called from. Stock wld sends no token, so its address has to vouch for it. */
export const deviceAddresses = pgTable(
  'device_addresses',
  { address: text('address').notNull(), deviceId: device(), trustedUntil: time('trusted_until').notNull() },
  (table) => [primaryKey({ columns: [table.address, table.deviceId] })],
)

/** Invites and sign-in links. Using one deletes it. */
export const oneTimeLinks = pgTable(
  'one_time_links',
  {
    id: uuid('id').primaryKey().defaultRandom(),
    grants: text('grants').notNull(),
    personId: person(),
    madeBy: person('made_by'),
    createdAt: time('created_at').notNull(),
    expiresAt: time('expires_at').notNull(),
  },
  () => [check('known_grant', sql`grants in ('owner', 'viewer', 'device')`)],
)

export const signIns = pgTable(
  'sign_ins',
  {
    id: uuid('id').primaryKey().defaultRandom(),
    role: text('role').notNull(),
    personId: person(),
    userAgent: text('user_agent').notNull(),
    createdAt: time('created_at').notNull(),
    lastSeenAt: time('last_seen_at').notNull(),
    expiresAt: time('expires_at').notNull(),
    endedAt: time('ended_at'),
  },
  () => [check('known_role', sql`role in ('owner', 'viewer')`)],
)
