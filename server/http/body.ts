import type { IncomingMessage } from 'node:http'
import * as v from 'valibot'
import { Refusal } from '../../protocol/errors.ts'
import { outline } from '../../protocol/json-outline.ts'
import { readBytes } from './body-bytes.ts'

/** Reads and checks a JSON body, and stops reading at the limit. `advice` tells a sender who passes it what to do. */
export async function readBody<T>(
  request: IncomingMessage,
  schema: v.GenericSchema<unknown, T>,
  limit: number,
  advice = 'Send less.',
): Promise<T> {
  return checkedJson(await readBytes(request, limit, advice), schema)
}

export function checkedJson<T>(bytes: Buffer, schema: v.GenericSchema<unknown, T>): T {
  return checked(parseJson(bytes), schema)
}

/** Refuses a body or a query that does not fit the schema, and names the field. */
export function checked<T>(input: unknown, schema: v.GenericSchema<unknown, T>): T {
  const result = v.safeParse(schema, input, { abortEarly: true })
  if (result.success) return result.output
  const [issue] = result.issues
  const field = v.getDotPath(issue)
  // valibot's own messages quote the input, which may be plain text.
  const problem =
    issue.type !== 'object' ? issue.message : issue.input === undefined ? 'is missing' : 'must be an object'
  throw new Refusal('bad_request', `${field ? `"${field}"` : 'The request body'} ${problem}.`)
}

const decoder = new TextDecoder()

// A parsed value can take fifty times its bytes. The fullest usage upload has about half this many values.
const maxValues = 500_000

function parseJson(bytes: Buffer): unknown {
  const text = decoder.decode(bytes)
  if (text.length > maxValues && outline(text).values > maxValues) {
    throw new Refusal('request_too_large', `The request body has over ${maxValues.toLocaleString('en')} JSON values.`)
  }
  try {
    return JSON.parse(text)
  } catch {
    throw new Refusal('invalid_json', 'The request body is empty or is not JSON.')
  }
}
