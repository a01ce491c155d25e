// The Usage report. docs/usage.md says what each figure means.

/** What to report on. In a URL each is a query parameter, and `project` may repeat. */
export interface ReportQuery {
  /** The first day, as YYYY-MM-DD. Default: 30 days before `end`. */
  start?: string
  /** The day after the last. Default: tomorrow. */
  end?: string
  /** A calendar month in place of those two: YYYY-MM, `this` or `last`. */
  month?: string
  /** An IANA time zone. Default: the server's. */
  tz?: string
  /** Ids or names. A name selects every Project that has it in any letter case or, if none does, that had it. */
  project?: string[]
  /** An id or a name. */
  person?: string
  source?: string
  /** With or without its provider. It filters tokens and costs, and not the counts, which belong to no model. */
  model?: string
  /** While sums are being rebuilt, refuse after this many seconds. Default: wait for them. */
  wait?: string
  /**
   * `projectDays` leaves each Project's `daily` empty, which in a long report is most of the bytes. `projectDetails`
   * also leaves its models, backends, agents and tools empty.
   */
  omit?: 'projectDays' | 'projectDetails'
}

/** What a table or a CSV can be grouped by. */
export const reportGroupings = ['person', 'project', 'model', 'source'] as const
export type ReportGrouping = (typeof reportGroupings)[number]

/**
 * Projects with the same key are one repository. wld writes punctuation and spaces in a checkout's name as "_". It does
 * the same to letters outside ASCII, but here those stay, or all Japanese names of one length would be one repository.
 */
export function repositoryKey(name: string): string {
  return name
    .trim()
    .normalize()
    .toLowerCase()
    .replace(/[^\w\P{ASCII}-]/gu, '_')
}

export const maxReportDays = 3660

/** The known sum, and the number of observations that it does not fully cover. */
export interface Measure {
  value: number
  exclusions: number
}

export interface Measures {
  tokens: Measure
  reportedCostUsd: Measure
  estimatedCostUsd: Measure
  latencyMs: Measure
}

/** What was spent: each request's one cost, with that of unfinished executions, and without what subscriptions cover. */
export interface Spend {
  usd: number
  reportedUsd: number
  /** At list price. */
  estimatedUsd: number
  /** The tokens of requests that have no price, and so are not in `usd`. */
  unpricedTokens: number
}

/** The part of one model, source, person or the like. */
export interface Share extends Measures {
  spend: Spend
  /** The value at list price of what subscriptions cover. */
  subscriptionUsd: number
}

export interface Totals extends Measures, Partial<DeliveryCounts>, Partial<TranscriptCounts> {
  inputTokens: Measure
  outputTokens: Measure
  cacheReadTokens: Measure
  cacheWriteTokens: Measure
  activeDays: number
  activeDaysExclusions: number
}

/** These are of Claude Code, Codex and Pi, and absent without a Project of theirs. */
export interface TranscriptCounts {
  requests: number
  runs: number
  cacheWrite1hTokens: number
  reasoningTokens: number
}

/** Only wld can tell these, so they are absent where all Projects are of other sources. */
export interface DeliveryCounts {
  publishedChanges: number
  publishedChangesExclusions: number
  validationAttempts: number
  repairRounds: number
  ongoing: number
  abandoned: number
}

export const gapReasons = ['disabled', 'incomplete', 'legacy', 'not_yet_collected', 'unavailable'] as const
export type GapReason = (typeof gapReasons)[number]

/** Each completes "On this day…". */
export const gapExplanations: Record<GapReason, string> = {
  disabled: 'recording was off',
  incomplete: 'an execution did not finish, or rows were lost',
  legacy: 'an old wld wrote rows without usage',
  not_yet_collected: 'a laptop had not yet reported up to the end of the day',
  unavailable: 'some usage or cost was not measured, or a journal cannot be read',
}

export interface Day {
  date: string
  /** Null on a day with any gap. */
  tokens: number | null
  knownTokens: number
  spendUsd: number
  reportedCostUsd: number
  estimatedCostUsd: number
  active: boolean
  gaps: GapReason[]
}

export interface Coverage {
  /** A reason that marks no day is left out. */
  gapDays: Partial<Record<GapReason, number>>
  /** Incomplete executions that overlap the period. */
  incompleteOperations: number
  /** Version 1 rows, which hold no usage. */
  legacyRecords: number
  /** Projects whose journal is unreadable, or in an unfinished clear. */
  unavailableProjects: number
  /** This count and the next are of whole journals, whatever the period. */
  damagedLines: number
  tornTails: number
  /** Usage rows left out because other rows cover the same usage. */
  overlappingUsage: number
  /** Detail rows that stand in for a turn's lost total, and their part of `tokens`. */
  alternativeRowsSummed: number
  alternativeTokensSummed: number
}

/** Starts, by the outcome of their finish or `unfinished`. */
export type Outcomes = Record<string, number>

/** The figures of one Project, or of several together. */
export interface Summary {
  /** The time of the latest row; null if there is none. */
  recordedThrough: string | null
  totals: Totals
  spend: Spend
  subscriptionUsd: number
  /** What incomplete executions are known to have spent. It is in Spend, and in no other figure. */
  unfinished: { tokens: number; reportedCostUsd: number; estimatedCostUsd: number; spendUsd: number }
  daily: Day[]
  /** By `provider/model`. */
  models: Record<string, Share>
  sources: Record<string, Share>
  backends: Record<string, Share>
  coverage: Coverage
  extras: {
    agents: Record<string, Share>
    executions: Outcomes
    tools: Record<string, Outcomes>
    commands: Record<string, Outcomes>
  }
}

export interface Named {
  id: string
  name: string
}

export interface ReportedPerson extends Named {
  /** It is there only for a person who was removed from the team. */
  isRemoved?: true
}

export interface ProjectSummary extends Summary {
  name: string
  source: string
  person: ReportedPerson
  /** The time of its first row, or null. */
  recordedFrom: string | null
}

/** One model's known subtotals, a number for each day of the period. */
export interface ModelDays {
  tokens: number[]
  spendUsd: number[]
  reportedCostUsd: number[]
  estimatedCostUsd: number[]
}

export interface Report {
  timeZone: string
  /** `end` is the day after the last. */
  period: { start: string; end: string }
  /** The time of the first row of these Projects, or null. Nothing is known of the days before it. */
  recordedFrom: string | null
  /** The date in the report's time zone. */
  today: string
  /** Where Spend ends if it goes on at this rate. Null unless the period is the present month, and a day of it is known. */
  projectedSpendUsd: number | null
  total: Summary
  /** By id. */
  projects: Record<string, ProjectSummary>
  /** The Projects of one name, in any letter case, together. This list and the next two have the most tokens first. */
  repositories: ({ name: string; projectIds: string[] } & Share)[]
  /** By whose Project it is. */
  people: (ReportedPerson & Share)[]
  /** By which device first sent the row. */
  devices: (Named & { person: ReportedPerson } & Share)[]
  /** By `provider/model`. */
  dailyModels: Record<string, ModelDays>
  /** The laptops that cause `not_yet_collected`, longest silent first. `readToEndAt` is null if one never finished. */
  silentLaptops: (Named & { person: Named; readToEndAt: string | null })[]
  /** How many projects the connected laptops have now and do not send. It is 0 in a report of chosen Projects. */
  unselectedProjects: number
}
