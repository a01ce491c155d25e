/** The settings that the server reads on each request, and that may change while it runs. */
export interface Policy {
  /** 0 keeps spaces until they are deleted. */
  retentionDays: number
  maxRequestBytes: number
  /** CIDRs, addresses, or the names `private` and `anywhere`. */
  createFrom: readonly string[]
  trustedProxies: readonly string[]
  writesPerMinute: number
  maxRevisionsPerSpace: number
  maxCommentsPerSpace: number
  maxSpaceBytes: number
  maxTotalBytes: number
  exportHttpHosts: readonly string[]
}
