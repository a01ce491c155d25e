import { sql } from 'drizzle-orm'
import { bigserial, boolean, doublePrecision, index, pgTable, text, uniqueIndex, uuid } from 'drizzle-orm/pg-core'
import { json, time } from './columns.ts'
import { spaces } from './plans.ts'
import { person } from './team.ts'

export const channels = pgTable(
  'channels',
  {
    id: uuid('id').primaryKey().defaultRandom(),
    name: text('name').notNull(),
    /** Whoever has the URL can post to the channel, so no reply or log shows it. */
    url: text('url').notNull(),
    /** A channel with a secret gets signed JSON, and one without gets Slack's format. */
    signingSecret: text('signing_secret'),
    sendsNames: boolean('sends_names').notNull(),
    isLocalEndpoint: boolean('is_local_endpoint').notNull(),
    /** A restore lost the record of what was sent up to this time, so nothing that was due by then is sent. */
    quietThrough: time('quiet_through'),
  },
  () => [uniqueIndex('channels_by_name').on(sql`lower(name)`)],
)

/** What a channel is told. `type` and `data` are for programs, and `text` is for people. */
export interface NoticeMessage {
  type: string
  text: string
  data: object
}

/** One row for each thing that a channel is told. Its id names that thing, which is why nothing is told twice. */
export const notices = pgTable(
  'notices',
  {
    id: text('id').primaryKey(),
    position: bigserial('position', { mode: 'number' }).notNull(),
    /** This is no foreign key, because a restore keeps the notices of a channel that its backup lacks. */
    channelId: uuid('channel_id').notNull(),
    message: json<NoticeMessage>('message').notNull(),
    createdAt: time('created_at').notNull(),
    state: text('state').$type<'pending' | 'sent' | 'failed' | 'skipped'>().notNull(),
    problem: text('problem'),
  },
  (table) => [index('notices_by_channel').on(table.channelId, table.position)],
)

/** A monthly budget. With neither a person nor a project's name, it is the team's. */
export const budgets = pgTable('budgets', {
  id: uuid('id').primaryKey().defaultRandom(),
  usd: doublePrecision('usd').notNull(),
  personId: person(),
  projectName: text('project_name'),
  /** When it got its present amount. It raises no alert for a month that had ended by then. */
  setAt: time('set_at').notNull(),
})

/** The channel that is told of a Plan's changes, and the link and the person that chose it. */
export const announcements = pgTable('announcements', {
  spaceId: uuid('space_id')
    .primaryKey()
    .references(() => spaces.id, { onDelete: 'cascade' }),
  channelId: uuid('channel_id')
    .notNull()
    .references(() => channels.id, { onDelete: 'cascade' }),
  linkId: uuid('link_id').notNull(),
  personId: person(),
  /** The time of the space's last write that needs no more telling. */
  toldThrough: time('told_through').notNull(),
})

export const jobFailures = pgTable('job_failures', {
  name: text('name').primaryKey(),
  firstFailedAt: time('first_failed_at').notNull(),
  cause: text('cause').notNull(),
})
