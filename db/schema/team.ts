import { sql } from 'drizzle-orm'
import { boolean, check, integer, pgTable, primaryKey, text, uniqueIndex, uuid } from 'drizzle-orm/pg-core'
import type { OpenLink } from '../../protocol/team/console.ts'
import type { Role, TeamRole } from '../../protocol/team/roles.ts'
import { bytes, time } from './columns.ts'

/** The team's secret keys. A migration makes them, so that every server has the same. */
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
    /** A removed person's row stays, because their usage may be kept and they may be invited again. */
    removedAt: time('removed_at'),
    role: text('role').$type<Role>().notNull().default('member'),
    /** An owner gave this address, or the identity provider verified it. It is in lower case. */
    email: text('email'),
    /** A person who joined through a listed domain or group gets in only for as long as they belong to one. */
    isSelfAdded: boolean('is_self_added').notNull().default(false),
  },
  () => [
    uniqueIndex('people_by_name').on(sql`lower(name)`).where(sql`removed_at is null`),
    check('known_person_role', sql`role in ('owner', 'viewer', 'member')`),
  ],
)

export const person = (name = 'person_id') => uuid(name).references(() => people.id)

/** A person's account at an OpenID Connect provider. It outlasts their removal, so that they stay out. */
export const identities = pgTable(
  'identities',
  { issuer: text('issuer').notNull(), subject: text('subject').notNull(), personId: person().notNull() },
  (table) => [primaryKey({ columns: [table.issuer, table.subject] })],
)

/** While this has a row, nobody signs in through the provider, because a restore may have undone a removal. */
export const providerHolds = pgTable('provider_holds', { since: time('since').notNull() })

export const devices = pgTable(
  'devices',
  {
    id: uuid('id').primaryKey().defaultRandom(),
    personId: person().notNull(),
    name: text('name').notNull(),
    /** Whether this is the server's own machine, which needs no invite the first time. */
    isLocal: boolean('is_local').notNull(),
    connectedAt: time('connected_at').notNull(),
    lastSeenAt: time('last_seen_at').notNull(),
    revokedAt: time('revoked_at'),
    /** A restore may have undone this device's revocation, so it is refused until the owner confirms it. */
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
    grants: text('grants').$type<OpenLink['grants']>().notNull(),
    personId: person(),
    madeBy: person('made_by'),
    createdAt: time('created_at').notNull(),
    expiresAt: time('expires_at').notNull(),
  },
  () => [check('known_grant', sql`grants in ('owner', 'viewer', 'person', 'device')`)],
)

export const signIns = pgTable(
  'sign_ins',
  {
    id: uuid('id').primaryKey().defaultRandom(),
    /** The highest role that this sign-in can have. Without one, it has its person's role. */
    role: text('role').$type<TeamRole>(),
    personId: person(),
    userAgent: text('user_agent').notNull(),
    createdAt: time('created_at').notNull(),
    lastSeenAt: time('last_seen_at').notNull(),
    expiresAt: time('expires_at').notNull(),
    endedAt: time('ended_at'),
  },
  () => [check('known_role', sql`role in ('owner', 'viewer')`)],
)

/** Laptops that wait for someone to confirm their code. Confirming turns the row into an invite with the same id. */
export const connectRequests = pgTable('connect_requests', {
  id: uuid('id').primaryKey(),
  code: text('code').notNull().unique(),
  deviceName: text('device_name').notNull(),
  address: text('address').notNull(),
  expiresAt: time('expires_at').notNull(),
})

/** Read-only tokens for reports. Revoking one deletes it. */
export const reportTokens = pgTable('report_tokens', {
  id: uuid('id').primaryKey(),
  name: text('name').notNull(),
  personId: person(),
  createdAt: time('created_at').notNull(),
  expiresAt: time('expires_at').notNull(),
  lastUsedAt: time('last_used_at'),
})
