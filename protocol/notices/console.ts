// Channels and budgets, as the console's API and the commands show them.
import * as v from 'valibot'
import type { Call, Done } from '../team/calls.ts'
import { Name } from '../team/names.ts'
import type { Named } from '../usage/report.ts'

/** `slack` is a webhook that takes `{text}`. `json` is signed as the Standard Webhooks specification says. */
export const channelFormats = ['slack', 'json'] as const

export const NewChannel = v.object({
  name: Name,
  url: v.pipe(v.string('must be a string'), v.trim(), v.maxLength(2000, 'must be at most 2000 characters long')),
  format: v.picklist(channelFormats, 'must be "slack" or "json"'),
  sendsNames: v.boolean('must be true or false'),
  isLocalEndpoint: v.boolean('must be true or false'),
})
export type NewChannel = v.InferOutput<typeof NewChannel>

export interface Channel extends Named, Pick<NewChannel, 'format' | 'sendsNames'> {
  /** The rest of the URL is a secret. */
  host: string
  sent: number
  pending: number
  failed: number
  /** Why the latest notice that was tried has not arrived. */
  problem: string | null
}

export interface AddedChannel extends Named {
  /** A `json` channel's receiver checks signatures with this. It is shown only once. */
  signingSecret: string | null
}

/** A scheduled job whose latest run failed. `name` completes "Could not…". */
export interface JobFailure {
  name: string
  firstFailedAt: string
  cause: string
}

const usdMessage = 'must be from 0.01 to 1,000,000,000 US dollars'

/** With neither a person nor a project, it is the team's budget. Each is an id or a name. */
export const BudgetSetting = v.object({
  usd: v.pipe(v.number(usdMessage), v.minValue(0.01, usdMessage), v.maxValue(1e9, usdMessage)),
  person: v.optional(v.string('must be a string')),
  project: v.optional(v.string('must be a string')),
})
export type BudgetSetting = v.InferOutput<typeof BudgetSetting>

export interface Budget {
  id: string
  usd: number
  person: Named | null
  project: string | null
  /** The present calendar month in the team's time zone, as YYYY-MM. */
  month: string
  spendUsd: number
}

export function budgetLabel({ person, project }: Pick<Budget, 'person' | 'project'>): string {
  return person?.name ?? (project ? `Project ${project}` : 'The team')
}

export interface NoticesApi {
  /** A member gets only their own budget. All the other routes are for owners. */
  'GET /budgets': Call<{ budgets: Budget[] }>
  'POST /budgets': Call<Done, typeof BudgetSetting>
  'POST /budgets/:id/remove': Call<Done>
  'GET /channels': Call<{ channels: Channel[]; jobFailures: JobFailure[] }>
  'POST /channels': Call<AddedChannel, typeof NewChannel>
  'POST /channels/:id/test': Call<{ problem: string | null }>
  'POST /channels/:id/remove': Call<Done>
}
