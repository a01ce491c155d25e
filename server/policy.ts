/** The settings that the server reads on each request, and that may change while it runs. */
export interface Policy {
  /** With 0, spaces are kept until they are deleted. */
  retentionDays: number
  maxRequestBytes: number
  /** Who may create spaces: CIDRs, addresses, or the names `private` and `anywhere`. */
  createFrom: readonly string[]
  /** Whether a reviewer link also needs a sign-in or a connected device. */
  requireSignIn: boolean
  trustedProxies: readonly string[]
  writesPerMinute: number
  maxRevisionsPerSpace: number
  maxCommentsPerSpace: number
  maxSpaceBytes: number
  maxTotalBytes: number
  exportHttpHosts: readonly string[]
  /** Unset, it is the machine's. */
  timeZone: string | undefined
  backupFolder: string | undefined
  backupsKept: number
  oidcIssuer: string | undefined
  oidcClientId: string | undefined
  oidcClientSecret: string | undefined
  oidcDomains: readonly string[]
  oidcGroups: readonly string[]
  oidcGroupsClaim: string
}
