/**
 * How each table is backed up and restored. A test fails for a table that is not listed here. If a change to a table
 * takes access or data away from someone, it also needs an entry in the decision record, or a restore will undo it.
 *
 * - `exact`: a restore puts back the backup's rows and no others.
 * - `appended`: the same, followed by the rows that only the overwritten database has. It needs `id` and `position`.
 * - `omitted`: the backup holds no rows, so the table is empty after a restore.
 */
export const tableRules: Record<string, 'exact' | 'appended' | 'omitted'> = {
  audit_entries: 'appended',
  decisions: 'appended',
  notices: 'appended',

  connect_requests: 'omitted',
  connection_tests: 'omitted',
  job_failures: 'omitted',
  // Together with the token key, an id from these would let whoever has the file in.
  one_time_links: 'omitted',
  report_tokens: 'omitted',
  sign_ins: 'omitted',

  attachments: 'exact',
  comments: 'exact',
  imported_files: 'exact',
  imported_spaces: 'exact',
  links: 'exact',
  plan_storage: 'exact',
  revisions: 'exact',
  share_attempts: 'exact',
  spaces: 'exact',

  device_addresses: 'exact',
  devices: 'exact',
  identities: 'exact',
  keys: 'exact',
  people: 'exact',
  provider_holds: 'exact',

  discarded_generations: 'exact',
  histories: 'exact',
  history_cursors: 'exact',
  journals: 'exact',
  prices: 'exact',
  projects: 'exact',
  subscriptions: 'exact',
  usage_blocks: 'exact',
  usage_boundaries: 'exact',
  usage_counts: 'exact',
  usage_groups: 'exact',
  usage_keys: 'exact',
  usage_revisions: 'exact',
  usage_spans: 'exact',
  usage_sums: 'exact',
  usage_tool_calls: 'exact',
  usage_tool_days: 'exact',

  announcements: 'exact',
  budgets: 'exact',
  channels: 'exact',

  destinations: 'exact',
  export_addresses: 'exact',
  export_approvals: 'exact',
  export_outbox: 'exact',
  export_payloads: 'exact',
  exporters: 'exact',
  last_restore: 'exact',
  sidecar: 'exact',
}

/** A server fills these by starting and being signed in to, so their rows need no backup before they are replaced. */
export const incidentalTables = [
  'audit_entries',
  'connect_requests',
  'exporters',
  'job_failures',
  'keys',
  'one_time_links',
  'plan_storage',
  'sidecar',
  'sign_ins',
]
