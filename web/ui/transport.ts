import { Failure } from '../../protocol/errors.ts'
import type { Transport } from '../../protocol/plans/client.ts'

const patienceMs = 30_000
// Time is added for the body at this rate, which is that of a poor mobile connection.
const uploadBytesPerMs = 20

/** `fetch`, with a failure in plain words where no reply begins in time. */
export const send: Transport = async (url, init) => {
  const patience = new AbortController()
  const timer = setTimeout(() => patience.abort(), patienceMs + String(init.body ?? '').length / uploadBytesPerMs)
  init.signal?.addEventListener('abort', () => patience.abort())
  try {
    return await fetch(url, { ...init, signal: patience.signal })
  } catch {
    throw new Failure('unreachable', 'The server cannot be reached. Check your connection and try again.')
  } finally {
    clearTimeout(timer)
  }
}
