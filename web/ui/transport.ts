import { Failure } from '../../protocol/errors.ts'
import { patienceMs, type Transport } from '../../protocol/plans/client.ts'
import { csrfHeader } from '../../protocol/team/headers.ts'

/** `fetch` as the server's own page, with a failure in plain words where no reply begins in time. */
export const send: Transport = async (url, init) => {
  const patience = new AbortController()
  const timer = setTimeout(() => patience.abort(), patienceMs(init.body))
  init.signal?.addEventListener('abort', () => patience.abort())
  try {
    return await fetch(url, { ...init, headers: { ...init.headers, [csrfHeader]: '1' }, signal: patience.signal })
  } catch {
    throw new Failure('unreachable', 'The server cannot be reached. Check your connection and try again.')
  } finally {
    clearTimeout(timer)
  }
}

/** Runs an `import()`, with a failure in plain words. A browser may not try a failed import again until a reload. */
export function loadModule<Module>(load: () => Promise<Module>): Promise<Module> {
  return load().catch(() => {
    throw new Failure('unreachable', 'The server cannot be reached. When it is back, reload this page and try again.')
  })
}
