import type { LocalFailureCode } from './failure-codes.ts'

export type FailureCode = ErrorCode | LocalFailureCode

/** A failure whose message names the cause and the next step, and holds no secret. */
export class Failure extends Error {
  readonly code: FailureCode

  constructor(code: FailureCode, message: string, options?: ErrorOptions) {
    super(message, options)
    this.code = code
  }
}

export const errorStatuses = {
  bad_request: 400,
  invalid_json: 400,
  invalid_share_request_id: 400,
  wrong_path: 400,
  unauthorized: 401,
  sign_in_required: 401,
  forbidden: 403,
  creation_refused: 403,
  not_found: 404,
  request_timeout: 408,
  conflict: 409,
  quota_exceeded: 409,
  shared_space_gone: 410,
  request_too_large: 413,
  rate_limited: 429,
  internal_error: 500,
  unavailable: 503,
  storage_full: 507,
} as const

export type ErrorCode = keyof typeof errorStatuses

/** A request that the server refuses. The server throws it, and clients rebuild it from the reply. */
export class Refusal extends Failure {
  declare readonly code: ErrorCode
  readonly status: number
  readonly retryAfterSeconds: number | undefined

  constructor(code: ErrorCode, message: string, retryAfterSeconds?: number) {
    super(code, message)
    this.status = errorStatuses[code]
    this.retryAfterSeconds = retryAfterSeconds
  }
}

/** Whether this is a Failure or a system error with one of the codes. */
export function hasCode(error: unknown, ...codes: string[]): boolean {
  return error instanceof Error && 'code' in error && codes.includes(String(error.code))
}

export function messageOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error)
  // A connection that failed on every address of a host has a code and no message.
  return error.message || ('code' in error ? String(error.code) : error.name)
}
