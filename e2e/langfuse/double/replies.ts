export interface Reply {
  status: number
  /** A string is sent as HTML, anything else as JSON. */
  body: unknown
  headers?: Record<string, string>
}

function page(title: string): string {
  return `<!doctype html><html><title>${title}</title><body><h1>${title}</h1></body></html>`
}

/** The fixed replies of Langfuse, and of the proxies that stand before it. */
export const replies = {
  badKey: { status: 401, body: { message: "Invalid credentials. Confirm that you've configured the correct host." } },
  wrongKindOfKey: { status: 403, body: { message: 'This key cannot be used for a project.' } },
  suspended: { status: 403, body: { error: 'ForbiddenError', message: 'Ingestion suspended: usage limit exceeded.' } },
  rateLimited: {
    status: 429,
    body: { code: 'rate_limited', message: 'Rate limit exceeded' },
    headers: { 'retry-after': '1' },
  },
  unreadBody: { status: 400, body: { error: 'Failed to read request body' } },
  slowBody: { status: 408, body: { error: 'Request body read timed out' } },
  keyLookupDown: { status: 503, body: { message: 'Service Unavailable' } },
  workerBusy: { status: 503, body: { message: 'OTel ingestion worker is busy' }, headers: { 'retry-after': '1' } },
  serverError: { status: 500, body: { message: 'Internal Server Error' } },
  badGateway: { status: 502, body: page('502 Bad Gateway') },
  proxyUnavailable: { status: 503, body: page('503 Service Unavailable') },
  gatewayTimeout: { status: 504, body: page('504 Gateway Time-out') },
  tooLarge: { status: 413, body: page('413 Request Entity Too Large') },
  redirect: { status: 307, body: page('Moved'), headers: { location: '/sign-in' } },
  loginPage: { status: 200, body: page('Sign in') },
  empty: { status: 200, body: {} },
  noPage: { status: 404, body: page('404 Not Found') },
  noRoute: { status: 404, body: { message: 'This route is not available on this version.' } },
} satisfies Record<string, Reply>

export function badRequest(error: string): Reply {
  return { status: 400, body: { error } }
}
