import type { IncomingMessage } from 'node:http'
import getRawBody from 'raw-body'
import * as v from 'valibot'
import { Refusal } from '../../protocol/errors.ts'
import { formatBytes } from '../../protocol/sizes.ts'

/** Reads and checks a JSON body, and stops reading at the limit. `advice` tells a sender who passes it what to do. */
export async function readBody<T>(
  request: IncomingMessage,
  schema: v.GenericSchema<unknown, T>,
  limit: number,
  advice = 'Send less.',
): Promise<T> {
  const bytes = await getRawBody(request, { limit, length: request.headers['content-length'] }).catch((error) => {
    if (error.type !== 'entity.too.large') throw new Refusal('invalid_json', 'The request body broke off.')
    throw new Refusal(
      'request_too_large',
      `The request is over this server's limit of ${formatBytes(limit)} (${limit} bytes). ${advice}`,
    )
  })
  return checkedJson(bytes, schema)
}

export function checkedJson<T>(bytes: Buffer, schema: v.GenericSchema<unknown, T>): T {
  const result = v.safeParse(schema, parseJson(bytes), { abortEarly: true })
  if (result.success) return result.output
  const [issue] = result.issues
  const field = v.getDotPath(issue)
  // valibot's own messages quote the input, which may be plain text.
  const problem =
    issue.type !== 'object' ? issue.message : issue.input === undefined ? 'is missing' : 'must be an object'
  throw new Refusal('bad_request', `${field ? `"${field}"` : 'The request body'} ${problem}.`)
}

const decoder = new TextDecoder()

function parseJson(bytes: Buffer): unknown {
  try {
    return JSON.parse(decoder.decode(bytes))
  } catch {
    throw new Refusal('invalid_json', 'The request body is empty or is not JSON.')
  }
}
